#include "verify/check/gap_trace.h"

#include <algorithm>
#include <map>

namespace asmopt {
namespace {

constexpr size_t kLeastSteps = 200'000;

}  // namespace

GapTrace::GapTrace(const Program& program, const Cfg& cfg, const RuleSet& rules, size_t stepsPerItem)
    : program_(program),
      cfg_(cfg),
      rules_(rules),
      stepsLeft_(kLeastSteps + stepsPerItem * program.items.size()) {}

HardwareState GapTrace::start(const Gap& gap) {
  const Block& home = cfg_.blocks[blockOf(*gap.producer)];
  const bool onlyCounters =
      gap.remedy == Remedy::None ||
      (gap.remedy == Remedy::Wait && gap.counter <= Counter::VmVsrc && gap.counter != Counter::X);
  HardwareState state(rules_, {.function = home.function}, onlyCounters ? Scope::Counters : Scope::All);
  shows(gap, std::span(gap.producer, program_.items.data() + home.end), state);
  return state;
}

bool GapTrace::shows(const Gap& gap, uint32_t block, HardwareState& state) {
  return shows(gap, itemsOf(program_, cfg_.blocks[block]), state);
}

bool GapTrace::shows(const Gap& gap, std::span<const Instruction> items, HardwareState& state) {
  for (const Instruction& item : items) {
    stepsLeft_ -= std::min<size_t>(stepsLeft_, 1);
    const Footprint footprint(item);
    if (&item == gap.consumer) {
      found_.clear();
      state.findGaps(item, footprint, found_);
      const auto same = [&gap](const Gap& other) {
        return other.producer == gap.producer && other.remedy == gap.remedy && !other.harmless;
      };
      if (std::ranges::any_of(found_, same)) return true;
    }
    state.advance(item, footprint);
    if (item.is(Trait::Wait) && progress(gap, state) == kGone) break;
  }
  state.counters().focusOn(*gap.producer);
  return false;
}

int GapTrace::progress(const Gap& gap, const HardwareState& state) {
  int least = kGone;
  for (const Pending& op : state.counters().pending())
    if (op.producer == gap.producer && (gap.regs.count == 0 || op.regs == gap.regs) &&
        op.sureAge != Pending::kExcused)
      least = std::min<int>(least, std::min(op.llvmAge, op.sureAge) + (op.starved ? 0 : 256));
  state.hazards().forEachRecent([&](const Instruction& producer, int distance) {
    if (&producer == gap.producer) least = std::min(least, distance);
  });
  const bool lasts =
      gap.remedy == Remedy::RefreshVccz || gap.remedy == Remedy::WriteBackScalarCache || state.inMemoryRun();
  return least == kGone && lasts && gap.remedy != Remedy::Wait ? 0 : least;
}

std::vector<uint32_t> GapTrace::onward(const Gap& gap, uint32_t block) const {
  const Block& from = cfg_.blocks[block];
  std::vector<uint32_t> blocks = from.successors;
  if (from.callees != kNone) {
    const std::vector<uint32_t>& entries = cfg_.subroutines[from.callees].entries;
    blocks.insert(blocks.end(), entries.begin(), entries.end());
  }
  if (from.returns && from.inSubroutine) blocks.push_back(blockOf(*gap.consumer));
  return blocks;
}

// A breadth-first search that abandons a path once the producer is no longer in flight on it.
std::vector<uint32_t> GapTrace::findPath(const Gap& gap) {
  const uint32_t first = blockOf(*gap.producer);
  if (isStraight(gap)) return {first};
  if (isExhausted()) return {};

  struct Step {
    uint32_t block;
    uint32_t previous;
    HardwareState atEnd;
  };
  std::vector<Step> steps{{first, kNone, start(gap)}};
  std::map<uint32_t, int> leastProgress;
  for (uint32_t at = 0; at < steps.size() && !isExhausted(); ++at) {
    const int reached = progress(gap, steps[at].atEnd);
    for (const uint32_t next : onward(gap, steps[at].block)) {
      int& least = leastProgress.try_emplace(next, kGone).first->second;
      if (reached >= least) continue;
      least = reached;
      HardwareState state = steps[at].atEnd;
      if (!shows(gap, next, state)) {
        steps.push_back({next, at, std::move(state)});
        continue;
      }
      std::vector<uint32_t> path{next};
      for (uint32_t back = at; back != kNone; back = steps[back].previous) path.push_back(steps[back].block);
      std::ranges::reverse(path);
      return path;
    }
  }
  return {};
}

}  // namespace asmopt
