// A breadth-first search that carries the real hardware state from the producer on, and abandons a path
// once the producer is no longer in flight on it.
#include "verify/gap_paths.h"

#include <algorithm>
#include <map>

namespace asmopt {
namespace {

constexpr size_t kStepsPerItem = 16;  // for all searches together, so that checking stays linear
constexpr size_t kLeastSteps = 200'000;
constexpr int kGone = 1 << 20;

/// How far the producer has moved towards being done; `kGone` once it is.
int progress(const Gap& gap, const HardwareState& state) {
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

}  // namespace

GapPaths::GapPaths(const Program& program, const Cfg& cfg, const Policy& policy)
    : program_(program),
      cfg_(cfg),
      rules_(program, cfg, policy),
      stepsLeft_(kLeastSteps + kStepsPerItem * program.items.size()) {}

bool GapPaths::shows(const Gap& gap, std::span<const Instruction> items, HardwareState& state) {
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
  return false;
}

std::vector<uint32_t> GapPaths::find(const Gap& gap) {
  const auto position = static_cast<uint32_t>(gap.producer - program_.items.data());
  const uint32_t first = cfg_.blockAt(position);
  const Block& home = cfg_.blocks[first];
  if (gap.producer < gap.consumer && gap.consumer <= &program_.items[home.end - 1]) return {first};

  struct Step {
    uint32_t block;
    uint32_t previous;
    HardwareState atEnd;
  };
  const Scope scope = gap.remedy == Remedy::None || (gap.remedy == Remedy::Wait && gap.counter < Counter::X)
                          ? Scope::Counters
                          : Scope::All;
  std::vector<Step> steps{{first, kNone, HardwareState(rules_, {.function = home.function}, scope)}};
  shows(gap, std::span(program_.items).subspan(position, home.end - position), steps.front().atEnd);

  std::map<uint32_t, int> leastProgress;
  for (uint32_t at = 0; at < steps.size() && stepsLeft_ > 0; ++at) {
    const int reached = progress(gap, steps[at].atEnd);
    const Block& block = cfg_.blocks[steps[at].block];
    std::vector<uint32_t> onward = block.successors;
    if (block.callees != kNone) {
      const std::vector<uint32_t>& entries = cfg_.subroutines[block.callees].entries;
      onward.insert(onward.end(), entries.begin(), entries.end());
    }
    if (block.returns && block.inSubroutine)
      onward.push_back(cfg_.blockAt(static_cast<uint32_t>(gap.consumer - program_.items.data())));
    for (const uint32_t next : onward) {
      int& least = leastProgress.try_emplace(next, kGone).first->second;
      if (reached >= least) continue;
      least = reached;
      HardwareState state = steps[at].atEnd;
      if (!shows(gap, itemsOf(program_, cfg_.blocks[next]), state)) {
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
