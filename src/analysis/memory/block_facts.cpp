#include "analysis/memory/block_facts.h"

#include <algorithm>

#include "analysis/hardware/hazard_state.h"
#include "ir/dataflow.h"

namespace asmopt {
namespace {

bool isOpaque(const Instruction& item) { return item.kind == ItemKind::Opaque; }

bool mayReadScc(const Instruction& item) {
  return isOpaque(item) || item.reads(kScc) || item.isAny({Trait::Call, Trait::Jump});
}

bool storesGlobally(const Instruction& item) {
  return (item.is(Trait::Store) && !item.isAny({Trait::Ds, Trait::Scratch})) || item.is(Trait::Gds);
}

struct SccProblem {
  struct State {
    bool live;

    bool join(State other) { return other.live && !std::exchange(live, true); }
  };
  const Program& program;
  const Cfg& cfg;

  [[nodiscard]] State finish(const Block& block) const {
    return {block.successors.empty() && !program.items[block.end - 1].is(Trait::End)};
  }
  void run(uint32_t block, State& state) const {
    state.live = sccLiveBefore(itemsOf(program, cfg.blocks[block]), state.live);
  }
};

/// What has happened on some path since the entry, and what opaque code may have left behind.
struct History {
  bool passedBarrier = false;
  EnumSet<Counter> opaqueCounters;  // not drained since
  int opaqueReach = 0;              // what is left of the distance that a hazard of opaque code may need

  bool operator==(const History&) const = default;
  bool join(const History& other) {
    const History old = *this;

    passedBarrier |= other.passedBarrier;
    opaqueCounters |= other.opaqueCounters;
    opaqueReach = std::max(opaqueReach, other.opaqueReach);
    return *this != old;
  }
};

struct HistoryProblem {
  using State = History;
  const Program& program;
  const Cfg& cfg;
  std::vector<BlockFacts>& facts;

  static State start(const Block& block) { return {.passedBarrier = block.entry == EntryKind::Function}; }
  void run(uint32_t index, State& state) const {
    const Block& block = cfg.blocks[index];
    BlockFacts& function = facts[block.function];

    facts[index].nearOpaque |= state.opaqueReach > 0;
    for (const Instruction& item : itemsOf(program, block)) {
      const bool mayDoAnything = program.leadsOutOfSight(item);
      function.functionHasPinned |= item.pinned || item.inlineAsm;
      state.passedBarrier |= mayDoAnything || item.is(Trait::Barrier);
      function.sharing.storeFollowsBarrier |= state.passedBarrier && (mayDoAnything || storesGlobally(item));
      state.opaqueReach = isOpaque(item)
                              ? program.target.info().hazardReach
                              : std::max(state.opaqueReach - hazardSlotsOf(item, program.target), 0);
      if (!isOpaque(item) && (!item.is(Trait::Wait) || state.opaqueCounters.empty())) continue;
      for (const Counter counter : allOf<Counter>()) {
        if (isOpaque(item)) state.opaqueCounters.add(counter);
        facts[index].nearOpaque |=
            isOpaque(item) || (item.waits.waitsOn(counter) && state.opaqueCounters.has(counter));
        if (item.waits[counter] == 0) state.opaqueCounters.remove(counter);
      }
    }
  }
  static bool follow(uint32_t /*from*/, uint32_t /*to*/, State& /*state*/) { return true; }
  static void resume(State& atCall, const State& atReturn) { atCall.join(atReturn); }
};

/// Marks the blocks before opaque code: those within a hazard's reach, and all of them if the chip has waits
/// on sources, which have no limit of distance.
void markBeforeOpaque(const Program& program, const Cfg& cfg, std::vector<BlockFacts>& facts) {
  std::vector<int> distance(cfg.blocks.size(), program.target.info().hazardReach);  // from a block's start
  std::vector<uint32_t> work;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    if (std::ranges::none_of(itemsOf(program, cfg.blocks[index]), isOpaque)) continue;
    distance[index] = 0;
    work.push_back(index);
  }
  while (!work.empty()) {
    const uint32_t index = work.back();
    work.pop_back();
    std::vector<uint32_t> before = cfg.blocks[index].predecessors;
    for (const Subroutines& callees : cfg.subroutines)
      if (std::ranges::count(callees.entries, index) > 0)
        before.insert(before.end(), callees.callers.begin(), callees.callers.end());
    for (const uint32_t earlier : before) {
      facts[earlier].nearOpaque = true;
      const auto length = static_cast<int>(
          std::ranges::count_if(itemsOf(program, cfg.blocks[earlier]), &Instruction::isInstruction));
      const int through = !program.target.has(Feature::SourceCounters) ? distance[index] + length : 0;
      if (through >= distance[earlier]) continue;
      distance[earlier] = through;
      work.push_back(earlier);
    }
  }
}

}  // namespace

bool decidesSccLiveness(const Instruction& item) { return mayReadScc(item) || item.writes(kScc); }

bool sccLiveBefore(std::span<const Instruction> items, bool liveOut) {
  const auto first = std::ranges::find_if(items, decidesSccLiveness);
  return first == items.end() ? liveOut : mayReadScc(*first);
}

std::vector<BlockFacts> findBlockFacts(const Program& program, const Cfg& cfg) {
  std::vector<BlockFacts> facts(cfg.blocks.size());
  const SccProblem scc{program, cfg};
  for (size_t index = 0; const auto [live] : solveBackward(cfg, scc)) facts[index++].sccLiveOut = live;
  HistoryProblem problem{program, cfg, facts};
  solveForward(cfg, problem);
  markBeforeOpaque(program, cfg, facts);
  for (size_t index = cfg.blocks.size(); index-- > 0;)  // a kernel may run on into the next function
    for (const uint32_t next : cfg.blocks[index].successors)
      facts[cfg.blocks[index].function].functionHasPinned |=
          facts[cfg.blocks[next].function].functionHasPinned && cfg.blocks[next].entry != EntryKind::Kernel;
  const std::vector<Handshakes> handshakes = findHandshakes(program, cfg);
  const std::vector<bool> outOfSight = findKernelsOutOfSight(program);
  for (size_t index = cfg.blocks.size(); index-- > 0;) {  // a function's first block holds its facts
    const Block& block = cfg.blocks[index];
    const BlockFacts& function = facts[block.function];
    facts[index].functionHasPinned = function.functionHasPinned;
    facts[index].sharing = {function.sharing.storeFollowsBarrier || outOfSight[block.function],
                            handshakes[block.function]};
  }
  return facts;
}

}  // namespace asmopt
