// What every pass that reorders code shares. Each block is cut into regions, and each region is offered to
// the pass, which only proposes orders. A proposal is given its waits, nops and banks, scored as final code,
// and committed if it earns its place. Blocks near code that is not understood, or across a gap that stays
// open, are never offered. A region that was tried is remembered by a hash of all that its result depends on.
// At the end the gaps that opened in other blocks are closed, and a hot loop that lost as a whole is put
// back.
#include "rewrite/rewrite_blocks.h"

#include <algorithm>
#include <stdexcept>

#include "ir/layout.h"
#include "rewrite/code_hash.h"
#include "rewrite/exit_guard.h"
#include "rewrite/program_analysis.h"
#include "rewrite/region_bounds.h"
#include "rewrite/region_score.h"
#include "rewrite/repair.h"
#include "rewrite/reuse_hints.h"

namespace asmopt {
namespace {

constexpr int kMostLoopRounds = 8;
constexpr size_t kLoopContextRatio = 16;  // a smaller part of a loop is scored on its own

uint64_t hashOfEntry(const HardwareState& state, const Backlog& backlog) {
  uint64_t hash = state.inMemoryRun() ? 1 : 0;
  for (const Pending& op : state.counters().pending())
    hash += mixHash(op.producer != nullptr ? op.producer->id : 0,
                    op.regs.first << 16 | op.llvmAge << 8 | op.sureAge);
  state.hazards().forEachRecent([&hash](const Instruction& producer, int distance) {
    hash += mixHash(producer.id, static_cast<uint64_t>(distance) << 40);
  });
  for (const Queue queue : queuesThatComplete())
    hash = mixHash(hash, backlog.effects[queue].hash() + backlog.counts[queue].depth);
  return hash;
}

bool hasWait(const Code& code) {
  return std::ranges::any_of(code, [](const Instruction* item) { return item->is(Trait::Wait); });
}

bool isSameLine(const Instruction* one, const Instruction* other) {
  if (one == other) return true;
  return one->isFiller() && one->traits == other->traits &&
         (one->is(Trait::Wait) ? one->waits == other->waits : one->imm == other->imm);
}

class BlockRewriter {
 public:
  BlockRewriter(Editor& editor, const ProgramAnalysis& known, PassContext& context, const Rewrite& rewrite)
      : editor_(editor),
        program_(editor.program()),
        context_(context),
        rewrite_(rewrite),
        known_(known),
        cfg_(known_.cfg) {}

  /// The new item list, or nothing if no region changed. The blocks in `held` stay as they are.
  std::optional<std::vector<Instruction>> run(const std::set<uint32_t>& held) {
    size_t outsideLoops = 0;  // working instructions so far in this kernel
    for (uint32_t block = 0; block < cfg_.blocks.size(); ++block) {
      if (cfg_.blocks[block].function == block) outsideLoops = 0;
      if (known_.loopOf[block] == nullptr) {
        if (outsideLoops >= rewrite_.mostOutsideLoops) continue;
        outsideLoops += static_cast<size_t>(
            std::ranges::count_if(itemsOf(program_, cfg_.blocks[block]), &Instruction::isWork));
      }
      if (known_.facts[block].nearOpaque || known_.frozen[block] || held.contains(block) ||
          !cfg_.blocks[block].reached)
        continue;
      const uint64_t key = keyOf(block);
      if (context_.settledRegions.contains(key)) continue;
      if (!rewriteBlock(block)) context_.settledRegions.insert(key);
    }
    if (copied_ == 0) return std::nullopt;
    copyUpTo(program_.items.size());
    return std::move(out_);
  }

 private:
  [[nodiscard]] uint64_t hashAhead(uint32_t block, int depth) const {
    uint64_t hash = known_.blockHashes[block];
    if (depth < ExitGuard::kDepth)
      for (const uint32_t next : cfg_.blocks[block].successors)
        hash = mixHash(hash, hashAhead(next, depth + 1));
    return hash;
  }

  /// Covers all that the result for a block depends on.
  [[nodiscard]] uint64_t keyOf(uint32_t block) const {
    uint64_t key = mixHash(hashWord(rewrite_.name), block);
    key = mixHash(mixHash(key, hashAhead(block, 0)),
                  hashOfEntry(known_.states[block].value(), known_.backlogs[block]));
    key = mixHash(key, known_.facts[block].sharing.handshakes.hash());
    if (const Loop* loop = known_.loopOf[block])
      for (const uint32_t member : loop->trip) key = mixHash(key, known_.blockHashes[member]);
    return key;
  }

  /// The same for one region of a long block, so that a change elsewhere in it does not reopen the region.
  [[nodiscard]] uint64_t keyOf(uint32_t block, std::span<const Instruction> items,
                               std::span<const Instruction> after, const HardwareState& state,
                               const Surroundings& surroundings) const {
    const size_t seen = ExitGuard::itemsInReach(after, program_.target);
    uint64_t key = mixHash(hashWord(rewrite_.name), hashOf({items.data(), items.size() + seen}));
    key = mixHash(mixHash(key, hashOfEntry(state, surroundings.backlog)), surroundings.sccLiveOut ? 1 : 0);
    key = mixHash(key, surroundings.sharing.handshakes.hash());
    return seen == after.size() || isScoredInLoop(block, items) ? mixHash(key, keyOf(block)) : key;
  }

  void copyUpTo(size_t end) {
    if (out_.empty()) out_.reserve(program_.items.size() + program_.items.size() / 16);
    out_.insert(out_.end(), program_.items.begin() + static_cast<ptrdiff_t>(copied_),
                program_.items.begin() + static_cast<ptrdiff_t>(end));
    copied_ = end;
  }

  /// The state on entering a one-block loop from outside.
  [[nodiscard]] HardwareState stateFromOutside(uint32_t block) const {
    const Block& loop = cfg_.blocks[block];
    std::optional<HardwareState> joined;
    for (const uint32_t before : loop.predecessors) {
      if (before == block) continue;
      if (loop.entry != EntryKind::None || cfg_.blocks[before].callees != kNone)
        return known_.states[block].value();
      HardwareState state = known_.states[before].value();
      for (const Instruction& item : itemsOf(program_, cfg_.blocks[before])) state.advance(item);
      joined ? void(joined->join(state)) : void(joined = state);
    }
    return joined.value_or(known_.states[block].value());
  }

  [[nodiscard]] bool isScoredInLoop(uint32_t block, std::span<const Instruction> region) const {
    const Loop* loop = known_.loopOf[block];
    return loop != nullptr && std::ranges::binary_search(loop->trip, block) &&
           loop->instructions <= kLoopContextRatio * region.size();
  }

  [[nodiscard]] std::optional<LoopContext> loopAround(uint32_t block,
                                                      std::span<const Instruction> region) const {
    if (!isScoredInLoop(block, region)) return std::nullopt;
    LoopContext around;
    for (const Instruction* item : codeOfTrip(program_, cfg_, *known_.loopOf[block])) {
      if (item < region.data()) around.before.push_back(item);
      if (item >= region.data() + region.size()) around.after.push_back(item);
    }
    return around;
  }

  /// Builds the proposal. A loop's own end flows into its start, so that is repeated until it holds.
  [[nodiscard]] BuiltRegion build(uint32_t block, const Region& region, const Proposal& proposal,
                                  const LookAhead& lookAhead, HardwareState& exit) const {
    HardwareState entry = region.surroundings.cyclic ? stateFromOutside(block) : region.entry;
    const Padder::Filter staysOpen = [this](const Gap& gap) {
      return context_.policy.sets(gap.rule->id, RuleLevel::Off) && isTolerated(gap, context_);
    };
    for (int round = 1;; ++round) {
      exit = entry;
      BuiltRegion built = buildRegion(region, proposal, lookAhead, staysOpen, exit);
      if (!region.surroundings.cyclic || round == kMostLoopRounds || !entry.join(exit)) return built;
    }
  }

  /// Advances `state` over the region as it ends up. Returns whether that is new.
  bool rewriteRegion(uint32_t block, std::span<const Instruction> items, const Surroundings& surroundings,
                     HardwareState& state) {
    const HardwareState entry = state;
    const DependenceGraph graph(items, surroundings);
    const Loop* loop = known_.loopOf[block];
    const std::optional<LoopContext> around = loopAround(block, items);
    const Region region{
        program_,
        known_.rules,
        context_.timings,
        items,
        surroundings,
        graph,
        entry,
        loop != nullptr,
        loop != nullptr && loop->hot,
        loop != nullptr ? loop->instructions : 0,
        around ? &*around : nullptr,
        loop != nullptr ? settingOf(program_, *loop, known_.loops, context_.timings) : LoopSetting{}};
    const std::vector<Proposal> proposals = rewrite_.propose(region);
    if (proposals.empty()) return false;

    std::optional<HardwareState> writtenExit;
    if (known_.facts[block].functionHasPinned && program_.target.has(Feature::SourceCounters)) {
      writtenExit = entry;
      for (const Instruction& item : items) writtenExit->advance(item);
    }
    const ExitGuard guard(program_, cfg_, block, items, loop, writtenExit ? &*writtenExit : nullptr,
                          hasPinned_);
    const LookAhead lookAhead = [&guard](const HardwareState& at, const Instruction& end,
                                         std::vector<Gap>& out) { guard.findGaps(at, end, out); };
    const Code writtenCode = codeOf(items);
    std::optional<Score> written;

    std::string_view why = "gives the code as it is written";
    std::optional<std::pair<Score, BuiltRegion>> best;
    const auto consider = [&](const Proposal& proposal) {
      if (!graph.allows(proposal.order)) throw std::logic_error("a scheduler broke a dependence");
      HardwareState exit = entry;
      BuiltRegion built = build(block, region, proposal, lookAhead, exit);
      const Code code = built.code();
      if (std::ranges::equal(code, writtenCode, isSameLine)) return;
      // A kernel that loses its last wait is held to --memory-waits=lds, which pinned code cannot be given.
      if (known_.facts[block].functionHasPinned && hasWait(writtenCode) && !hasWait(code)) return;
      if (!written) written.emplace(scoreCode(region, writtenCode));
      Score score = scoreCode(region, code);
      if ((best && best->first.key() <= score.key()) ||
          (rewrite_.acceptance == Acceptance::Always && !built.reordered))
        return;
      if (const std::string_view fault = whyNotEarned(score, *written, region, rewrite_); !fault.empty()) {
        if (why != kLosesWithFarSlowerMemory) why = fault;
        return;
      }
      best.emplace(std::move(score), std::move(built));
      state = std::move(exit);
    };
    std::ranges::for_each(proposals, consider);
    // A search knows two profiles. If its orders fail by another, it tries again with that for the slow one.
    for (int factor = SlowerMemory::kFactor; factor > 1 && !best && why == kLosesWithFarSlowerMemory;
         --factor) {
      TimingProfiles wary = context_.timings;
      wary.slowMemory = wary.normal;
      wary.slowMemory.vmemLatency = factor * wary.normal.vmemLatency;
      std::ranges::for_each(rewrite_.propose(region.with(wary)), consider);
    }
    if (!best) {
      if (rewrite_.declined) rewrite_.declined(region, why);
      return false;
    }
    const auto begin = static_cast<size_t>(items.data() - program_.items.data());
    copyUpTo(begin);
    commitRegion(editor_, region, best->second, out_);
    copied_ = begin + items.size();
    return true;
  }

  bool rewriteBlock(uint32_t block) {
    const Block& bounds = cfg_.blocks[block];
    const std::span<const Instruction> all = itemsOf(program_, bounds);
    const auto regions = findRegions(program_, cfg_, block, known_.deliberate);
    const bool selfLoop = std::ranges::count(bounds.successors, block) > 0;
    HardwareState state = known_.states[block].value();
    Surroundings surroundings{program_.target, known_.backlogs[block], true, known_.facts[block].sharing};

    bool changed = false;
    const Instruction* stateAt = all.data();
    const Instruction* backlogAt = all.data();
    auto sccDecidedAt = all.begin();
    for (const std::span<const Instruction> items : regions) {
      if (rewrite_.wants && !rewrite_.wants(items)) continue;
      for (; stateAt != items.data(); ++stateAt) state.advance(*stateAt);
      for (; backlogAt != items.data(); ++backlogAt) surroundings.backlog.advance(*backlogAt, program_);
      const std::span<const Instruction> before{all.data(), items.data()};
      const std::span<const Instruction> after = all.subspan(before.size() + items.size());
      sccDecidedAt = std::find_if(std::max(sccDecidedAt, after.begin()), all.end(), decidesSccLiveness);
      surroundings.sccLiveOut = sccLiveBefore({sccDecidedAt, all.end()}, known_.facts[block].sccLiveOut);
      surroundings.cyclic =
          selfLoop && after.empty() && std::ranges::none_of(before, &Instruction::isInstruction);
      const uint64_t key = regions.size() > 1 ? keyOf(block, items, after, state, surroundings) : 0;
      if (key != 0 && context_.settledRegions.contains(key)) continue;
      if (!rewriteRegion(block, items, surroundings, state)) {
        if (key != 0) context_.settledRegions.insert(key);
        continue;
      }
      stateAt += items.size();
      changed = true;
    }
    return changed;
  }

  Editor& editor_;
  const Program& program_;
  PassContext& context_;
  const Rewrite& rewrite_;
  const ProgramAnalysis& known_;
  const Cfg& cfg_;
  bool hasPinned_ = std::ranges::any_of(program_.items, [](const Instruction& item) { return item.pinned; });
  std::vector<Instruction> out_;
  size_t copied_ = 0;  // items of the program that `out_` accounts for
};

/// The figures of the hot loops, and where all blocks stand in their lines of instruction fetch.
struct HotLoops {
  struct Figures {
    Cycles cycles;
    Cycles placed;                                     // with the stalls of fetch
    int alone;                                         // for one wave
    std::vector<std::pair<uint32_t, uint32_t>> spans;  // head and tail: its own, and those of other roles
  };
  std::vector<Figures> loops;
  std::vector<uint64_t> offsets;  // by block
};

HotLoops estimateHotLoops(const Program& program, const ProgramAnalysis& known, const PassContext& context) {
  HotLoops hot;
  if (known.loops.empty()) return hot;
  const std::vector<uint64_t> addresses = layOut(*program.source, program.items);
  const auto line = static_cast<uint64_t>(std::max(context.timings.normal.fetchLine, 1));
  for (const Block& block : known.cfg.blocks) hot.offsets.push_back(addresses[block.begin] % line);
  for (const Loop& loop : known.loops) {
    if (!loop.hot) continue;
    const LoopSetting setting = settingOf(program, loop, known.loops, context.timings);
    Trip trip(codeOfTrip(program, known.cfg, loop), program, context.timings, setting);
    const Cycles cycles = trip.cycles(setting.waves);
    const int alone = setting.waves > 1 ? trip.normalCycles(1) : cycles.normal;
    trip.placeAt(addresses);
    hot.loops.push_back({cycles, trip.cycles(setting.waves), alone, {{loop.head, loop.tail}}});
    const auto blockOf = [&](const Instruction* item) {
      return known.cfg.blockAt(static_cast<uint32_t>(item - program.items.data()));
    };
    for (const LoopSetting::Role& role : setting.roles)
      if (!role.code.empty())
        hot.loops.back().spans.emplace_back(blockOf(role.code.front()), blockOf(role.code.back()));
  }
  return hot;
}

/// Small parts of a loop are scored alone, repairs come later, and code before a loop shifts it, so a loop
/// can still lose as a whole. Adds the blocks that may be to blame to `held`.
void holdSlowerLoops(const HotLoops& before, const HotLoops& after, const Cfg& cfg,
                     std::set<uint32_t>& held) {
  if (before.loops.size() != after.loops.size()) return;
  const size_t blocks = std::min(before.offsets.size(), after.offsets.size());
  for (size_t index = 0; index < before.loops.size(); ++index) {
    const HotLoops::Figures& old = before.loops[index];
    const HotLoops::Figures& now = after.loops[index];
    const bool losesAnywhere = later(old.cycles, now.cycles) != old.cycles || now.alone > old.alone;
    if (!losesAnywhere && later(old.placed, now.placed) == old.placed) continue;
    const size_t count = held.size();
    for (const auto& [head, tail] : old.spans)
      for (uint32_t block = head;
           !losesAnywhere && block > 0 && block < blocks && before.offsets[block] != after.offsets[block];)
        held.insert(--block);
    if (held.size() > count) continue;
    for (const auto& [head, tail] : old.spans) {
      for (uint32_t block = head; block <= tail && block < blocks; ++block) {
        held.insert(block);
        held.insert(cfg.blocks[block].predecessors.begin(), cfg.blocks[block].predecessors.end());
      }
    }
  }
}

}  // namespace

double requiredPercent(const Region& region, const Rewrite& rewrite) {
  constexpr int kStraightLineFactor = 3;  // code that runs once must gain more to be worth the changed lines
  return rewrite.marginPercent * (region.inLoop ? 1 : kStraightLineFactor);
}

bool rewriteBlocks(Editor& editor, PassContext& context, const Rewrite& rewrite) {
  const Program& program = editor.program();
  // A whole program that this rewrite has settled needs no second look.
  const uint64_t job = jobKey(program.revision, rewrite.name);
  if (context.settledRegions.contains(job)) return false;
  const ProgramAnalysis* known = &analyse(program, context);
  const std::vector<uint64_t> before = known->blockHashes;
  const bool loopsMayLose = rewrite.acceptance == Acceptance::Always || known->needsRepair;
  const HotLoops hotLoops = estimateHotLoops(program, *known, context);

  std::set<uint32_t> held;
  while (std::optional<std::vector<Instruction>> items =
             BlockRewriter(editor, *known, context, rewrite).run(held)) {
    Editor::Version old = editor.replaceItems(std::move(*items));
    clearUnsafeReuseHints(editor);
    known = &analyse(program, context);
    if (known->needsRepair) {
      if (known->needsWaits) insertWaits(editor, context);
      insertNops(editor, context);
      known = &analyse(program, context);
    }
    markRepaired(program, context);
    const size_t heldBefore = held.size();
    if (!loopsMayLose)
      holdSlowerLoops(hotLoops, estimateHotLoops(program, *known, context), known->cfg, held);
    const bool again = held.size() > heldBefore;
    if (!again && known->blockHashes != before) return true;
    editor.restore(std::move(old));
    if (!again) break;  // the repair undid it all
    known = &analyse(program, context);
  }
  context.settledRegions.insert(job);
  return false;
}

}  // namespace asmopt
