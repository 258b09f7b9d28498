#include "passes/rewrite_blocks.h"

#include <algorithm>
#include <stdexcept>

#include "analysis/block_facts.h"
#include "analysis/hardware_flow.h"
#include "passes/code_hash.h"
#include "passes/exit_guard.h"
#include "passes/region_bounds.h"
#include "passes/region_score.h"
#include "passes/repair.h"
#include "passes/reuse_hints.h"

namespace asmopt {
namespace {

constexpr int kMostLoopRounds = 8;
constexpr size_t kLoopContextRatio = 16;  // a smaller part of a loop is scored on its own

uint64_t hashOf(const HardwareState& state, const Backlog& backlog) {
  uint64_t hash = state.inMemoryRun() ? 1 : 0;
  for (const Pending& op : state.counters().pending())
    hash +=
        mix(op.producer != nullptr ? op.producer->id : 0, op.regs.first << 16 | op.llvmAge << 8 | op.sureAge);
  state.hazards().forEachRecent([&hash](const Instruction& producer, int distance) {
    hash += mix(producer.id, static_cast<uint64_t>(distance) << 40);
  });
  for (const Backlog::Share& share : backlog.queues) hash = mix(hash, share.effects.hash() + share.depth);
  return hash;
}

Code codeOf(std::span<const Instruction> items) {
  Code code;
  for (const Instruction& item : items)
    if (item.isInstruction()) code.push_back(&item);
  return code;
}

class BlockRewriter {
 public:
  BlockRewriter(Program& program, PassContext& context, const Rewrite& rewrite)
      : program_(program),
        context_(context),
        rewrite_(rewrite),
        cfg_(buildCfg(program)),
        rules_(program, cfg_, context.policy),
        states_(solveHardware(program, cfg_, rules_, {})),
        backlogs_(backlogAtBlockStarts(program, cfg_)),
        facts_(findBlockFacts(program, cfg_)),
        loops_(findLoops(program, cfg_)),
        loopOf_(cfg_.blocks.size()) {
    for (const Block& block : cfg_.blocks) hashes_.push_back(hashOf(itemsOf(program, block)));
    for (const Loop& loop : loops_)
      for (uint32_t block = loop.head; block <= loop.tail; ++block)
        if (loopOf_[block] == nullptr) loopOf_[block] = &loop;
  }

  /// The new item list, or nothing if no region changed.
  std::optional<std::vector<Instruction>> run() {
    for (uint32_t block = 0; block < cfg_.blocks.size(); ++block) {
      const auto frozen = [this](const Instruction& item) { return context_.frozenItems.contains(item.id); };
      if (facts_[block].nearOpaque || !cfg_.blocks[block].reached ||
          (!context_.frozenItems.empty() &&
           std::ranges::any_of(itemsOf(program_, cfg_.blocks[block]), frozen)))
        continue;
      const uint64_t key = keyOf(block);
      if (context_.settledRegions.contains(key) || readsUnwaitedFill(block)) continue;
      if (!rewriteBlock(block)) context_.settledRegions.insert(key);
    }
    if (copied_ == 0) return std::nullopt;
    copyUpTo(program_.items.size());
    return std::move(out_);
  }

 private:
  [[nodiscard]] uint64_t hashAhead(uint32_t block, int depth) const {
    uint64_t hash = hashes_[block];
    if (depth < ExitGuard::kDepth)
      for (const uint32_t next : cfg_.blocks[block].successors) hash = mix(hash, hashAhead(next, depth + 1));
    return hash;
  }

  /// Covers all that the result for a block depends on.
  [[nodiscard]] uint64_t keyOf(uint32_t block) const {
    uint64_t key = mix(std::hash<std::string_view>{}(rewrite_.name), block);
    key = mix(mix(key, hashAhead(block, 0)), hashOf(states_[block].value(), backlogs_[block]));
    if (const Loop* loop = loopOf_[block])
      for (const uint32_t member : loop->trip) key = mix(key, hashes_[member]);
    return key;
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
        return states_[block].value();
      HardwareState state = states_[before].value();
      for (const Instruction& item : itemsOf(program_, cfg_.blocks[before])) state.advance(item);
      joined ? void(joined->join(state)) : void(joined = state);
    }
    return joined.value_or(states_[block].value());
  }

  [[nodiscard]] std::optional<LoopContext> loopAround(uint32_t block,
                                                      std::span<const Instruction> region) const {
    const Loop* loop = loopOf_[block];
    if (loop == nullptr || !std::ranges::binary_search(loop->trip, block) ||
        loop->instructions > kLoopContextRatio * region.size())
      return std::nullopt;
    LoopContext around;
    for (const uint32_t member : loop->trip) {
      for (const Instruction* item : codeOf(itemsOf(program_, cfg_.blocks[member]))) {
        if (item < region.data()) around.before.push_back(item);
        if (item >= region.data() + region.size()) around.after.push_back(item);
      }
    }
    return around;
  }

  /// Builds the proposal. A loop's own end flows into its start, so that is repeated until it holds.
  [[nodiscard]] BuiltRegion build(uint32_t block, const Region& region, const Proposal& proposal,
                                  const LookAhead& lookAhead, HardwareState& exit) const {
    HardwareState entry = region.surroundings.cyclic ? stateFromOutside(block) : region.entry;
    for (int round = 1;; ++round) {
      exit = entry;
      BuiltRegion built = buildRegion(region, proposal, lookAhead, exit);
      if (!region.surroundings.cyclic || round == kMostLoopRounds || !entry.join(exit)) return built;
    }
  }

  /// Advances `state` over the region as it ends up. Returns whether that is new.
  bool rewriteRegion(uint32_t block, std::span<const Instruction> items, const Surroundings& surroundings,
                     HardwareState& state) {
    const HardwareState entry = state;
    const DependenceGraph graph(items, surroundings);
    const Loop* loop = loopOf_[block];
    const Region region{program_,
                        rules_,
                        context_.timings,
                        items,
                        surroundings,
                        graph,
                        entry,
                        loop != nullptr,
                        loop != nullptr && loop->hot,
                        loop != nullptr ? loop->instructions : 0};
    const std::vector<Proposal> proposals = rewrite_.propose(region);
    if (proposals.empty()) return false;

    std::optional<HardwareState> writtenExit;
    if (facts_[block].functionHasPinned && !program_.target.isGfx9()) {
      writtenExit = entry;
      for (const Instruction& item : items) writtenExit->advance(item);
    }
    const ExitGuard guard(program_, cfg_, block, items, loop, writtenExit ? &*writtenExit : nullptr);
    const LookAhead lookAhead = [&guard](const HardwareState& at, const Instruction& end,
                                         std::vector<Gap>& out) { guard.findGaps(at, end, out); };
    const std::optional<LoopContext> around = loopAround(block, items);
    const Score written = scoreCode(region, codeOf(items), around);

    std::optional<std::pair<Score, BuiltRegion>> best;
    for (const Proposal& proposal : proposals) {
      if (!graph.allows(proposal.order)) throw std::logic_error("a scheduler broke a dependence");
      HardwareState exit = entry;
      BuiltRegion built = build(block, region, proposal, lookAhead, exit);
      const Score score = scoreCode(region, built.code(), around);
      if (!earnsItsPlace(score, written, region, rewrite_) || (best && best->first.key() <= score.key()) ||
          (rewrite_.acceptance == Acceptance::Always && !built.reordered))
        continue;
      best.emplace(score, std::move(built));
      state = std::move(exit);
    }
    if (!best) return false;
    const auto begin = static_cast<size_t>(items.data() - program_.items.data());
    copyUpTo(begin);
    commitRegion(program_, region, best->second, out_);
    copied_ = begin + items.size();
    return true;
  }

  /// A read that may come too soon after a fill survives on timing, which a new order could take away.
  [[nodiscard]] bool readsUnwaitedFill(uint32_t block) const {
    const std::span<const Instruction> items = itemsOf(program_, cfg_.blocks[block]);
    if (!hasFills_ || std::ranges::none_of(items, accessesLds)) return false;
    HardwareState state = states_[block].value();
    std::vector<Gap> gaps;
    for (const Instruction& item : items) {
      if (accessesLds(item)) state.findGaps(item, Footprint(item), gaps);
      state.advance(item);
    }
    return std::ranges::any_of(gaps, [](const Gap& gap) { return gap.remedy == Remedy::None; });
  }

  bool rewriteBlock(uint32_t block) {
    const Block& bounds = cfg_.blocks[block];
    const std::span<const Instruction> all = itemsOf(program_, bounds);
    const auto regions = findRegions(program_, cfg_, block);
    const bool selfLoop = std::ranges::count(bounds.successors, block) > 0;
    HardwareState state = states_[block].value();
    Surroundings surroundings{program_.target, backlogs_[block], true, facts_[block].storeReachesBarrier,
                              facts_[block].storeFollowsBarrier};

    bool changed = false;
    const Instruction* stateAt = all.data();
    const Instruction* backlogAt = all.data();
    for (const std::span<const Instruction> items : regions) {
      if (rewrite_.wants && !rewrite_.wants(items)) continue;
      for (; stateAt != items.data(); ++stateAt) state.advance(*stateAt);
      for (; backlogAt != items.data(); ++backlogAt) surroundings.backlog.advance(*backlogAt, program_);
      const std::span<const Instruction> before{all.data(), items.data()};
      const std::span<const Instruction> after = all.subspan(before.size() + items.size());
      surroundings.sccLiveOut = sccLiveBefore(after, facts_[block].sccLiveOut);
      surroundings.cyclic =
          selfLoop && after.empty() && std::ranges::none_of(before, &Instruction::isInstruction);
      if (!rewriteRegion(block, items, surroundings, state)) continue;
      stateAt += items.size();
      changed = true;
    }
    return changed;
  }

  Program& program_;
  PassContext& context_;
  const Rewrite& rewrite_;
  Cfg cfg_;
  RuleSet rules_;
  BlockStates states_;
  std::vector<Backlog> backlogs_;
  std::vector<BlockFacts> facts_;
  std::vector<Loop> loops_;
  std::vector<const Loop*> loopOf_;  // the innermost
  std::vector<uint64_t> hashes_;
  bool hasFills_ = std::ranges::any_of(program_.items, [](const Instruction& item) { return item.is(Trait::LdsFill); });
  std::vector<Instruction> out_;
  size_t copied_ = 0;  // items of the program that `out_` accounts for
};

}  // namespace

double requiredPercent(const Region& region, const Rewrite& rewrite) {
  constexpr int kStraightLineFactor = 3;  // code that runs once must gain more to be worth the changed lines
  return rewrite.marginPercent * (region.inLoop ? 1 : kStraightLineFactor);
}

bool rewriteBlocks(Program& program, PassContext& context, const Rewrite& rewrite) {
  // A whole program that this rewrite has settled needs no second look.
  const uint64_t before = programKey(program, rewrite.name);
  if (context.settledRegions.contains(before)) return false;
  std::optional<std::vector<Instruction>> items = BlockRewriter(program, context, rewrite).run();
  if (items) {
    std::swap(program.items, *items);
    clearUnsafeReuseHints(program);
    repairAll(program, context);
    if (programKey(program, rewrite.name) != before) return true;
    std::swap(program.items, *items);  // the repair undid it all
  }
  context.settledRegions.insert(before);
  return false;
}

}  // namespace asmopt
