#include "emit/repair/padder.h"

#include <algorithm>
#include <utility>

#include "ir/fillers.h"

namespace asmopt {
namespace {

constexpr int kMostSteps = 12;  // each kind of padding can call for another, but only a few times

bool completes(Counter counter) { return counter < Counter::X; }

}  // namespace

void Padder::collect(const HardwareState& state, std::span<const Instruction* const> group) {
  gaps_.clear();
  // Hints hardly change the state, so it is copied only where one that ends a replay group, or work, leads.
  const auto matters = [&](const Instruction* item) {
    return !isHint(*item) || (item->mode.singleGroupReplay && state.inMemoryRun());
  };
  if (std::ranges::none_of(group.first(group.size() - 1), matters)) {
    for (const Instruction* member : group) state.findGaps(*member, Footprint(*member), gaps_);
  } else {
    HardwareState ahead = state;
    for (const Instruction* member : group) {
      const Footprint footprint(*member);
      ahead.findGaps(*member, footprint, gaps_);
      ahead.advance(*member, footprint);
    }
  }
  std::erase_if(gaps_, [&](const Gap& gap) {
    const auto producer = std::ranges::find(group, gap.producer);
    const bool withinGroup = producer < std::ranges::find(group, gap.consumer);
    return gap.remedy == Remedy::None || withinGroup || (ignore_ && ignore_(gap));
  });
}

void Padder::addWaits(WaitCounts counts, const Instruction& place, std::vector<Pad>& out) {
  // Completion first: it often settles the counters that track sources.
  const auto urgent = [](const Gap& gap) { return gap.remedy == Remedy::Wait && completes(gap.counter); };
  const bool onlyUrgent = !counts.empty() || std::ranges::any_of(gaps_, urgent);
  for (const Gap& gap : gaps_)
    if (gap.remedy == Remedy::Wait && (!onlyUrgent || urgent(gap))) counts.tighten(gap.counter, gap.amount);
  if (std::ranges::any_of(gaps_, &Gap::needsIdle)) counts = idleWait();
  if (counts.empty()) return;

  drafts_.clear();
  draftWaits(counts, place, drafts_);
  for (const Instruction& wait : drafts_) {
    const auto cause = std::ranges::find_if(gaps_, [&wait](const Gap& gap) {
      return gap.remedy == Remedy::Wait && wait.waits[gap.counter] == gap.amount;
    });
    out.push_back({wait, cause == gaps_.end() ? Gap{} : *cause});
  }
}

void Padder::addNops(const Instruction& place, std::vector<Pad>& out) {
  // A v_nop is a wait state too, so those come first.
  for (const Remedy remedy : {Remedy::VectorNops, Remedy::ScalarNops}) {
    const Gap* widest = nullptr;
    for (const Gap& gap : gaps_)
      if (gap.remedy == remedy && (widest == nullptr || gap.amount > widest->amount)) widest = &gap;
    if (widest == nullptr) continue;
    const int step = remedy == Remedy::VectorNops ? 1 : kLongestNop;
    for (int left = widest->amount; left > 0; left -= step)
      out.push_back(
          {step == 1 ? draftVectorNop(place) : draftScalarNop(std::min(left, step), place), *widest});
    return;
  }
}

void Padder::close(HardwareState& state, std::span<const Gap> gaps, const Instruction& place,
                   std::vector<Pad>& out) {
  const size_t first = out.size();
  gaps_.assign(gaps.begin(), gaps.end());
  addNops(place, out);
  addWaits({}, place, out);
  for (size_t at = first; at < out.size(); ++at) state.advance(out[at].filler);
}

void Padder::pad(HardwareState& state, std::span<const Instruction* const> group, WaitCounts promised,
                 std::vector<Pad>& out) {
  for (int step = 0; step < kMostSteps; ++step) {
    collect(state, group);
    if (gaps_.empty() && promised.empty()) return;
    const size_t first = out.size();
    addWaits(std::exchange(promised, {}), *group.front(), out);
    if (out.size() == first) addNops(*group.front(), out);
    if (out.size() == first) return;
    for (size_t at = first; at < out.size(); ++at) state.advance(out[at].filler);
  }
}

}  // namespace asmopt
