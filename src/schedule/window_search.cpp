#include "schedule/window_search.h"

#include <algorithm>

namespace asmopt {
namespace {

constexpr uint32_t kTail = 12;  // nodes after the window, which show the stalls that it leaves
constexpr int kTrials = 256;
constexpr int kLongestReach = 5;  // as a power of two
constexpr int kEndWeight = 2;     // of `kNormalWeight`

}  // namespace

WindowSearch::WindowSearch(std::deque<ModelRun>& runs, Random& random)
    : model_(runs.front().model()),
      trip_(model_.cyclic ? 1 : 0),
      random_(random),
      mover_(model_.graph, random) {
  for (ModelRun& run : runs) views_.push_back({run});
}

void WindowSearch::moveTo(View& view, const Order& order, uint32_t begin, uint32_t end) const {
  ModelRun& run = view.run;
  run.reset();
  if (model_.cyclic) run.runTrip(order, 0);
  run.runTrip(std::span(order).first(begin), trip_);
  run.save();
  run.runTrip(std::span(order).subspan(begin, end - begin), trip_);

  view.deadlines.clear();
  std::vector<bool> isOpen(order.size());
  size_t open = 0;
  for (uint32_t at = begin; at < end; ++at) {
    isOpen[order[at]] = model_.nodes[order[at]].completion != Queue::Count;
    open += isOpen[order[at]] ? 1 : 0;
  }
  const Cycles endTime = run.now();
  for (size_t at = end; at < order.size() + (model_.cyclic ? begin : 0) && view.deadlines.size() < open;
       ++at) {
    const int tripsOn = at >= order.size() ? 1 : 0;
    const uint32_t node = order[at % order.size()];
    for (const Promise& need : model_.nodes[node].needs) {
      if (need.producer == kNone || need.queue > Queue::Tensor || need.trips != tripsOn ||
          !isOpen[need.producer])
        continue;
      isOpen[need.producer] = false;
      view.deadlines.push_back({need.producer, run.now() - endTime});
    }
    run.place(node, trip_ + tripsOn);
  }
}

int64_t WindowSearch::costOf(std::span<const uint32_t> nodes) {
  int64_t cost = 0;
  for (const auto& [run, deadlines] : views_) {
    run.rewind();
    run.runTrip(nodes, trip_);
    Cycles delayed = run.now();
    for (const auto [node, afterEnd] : deadlines)
      delayed = later(delayed, run.doneAt(node, trip_) - afterEnd);
    // An early end still counts where a late result hides it, since other windows may bring that result
    // forward.
    cost += int64_t{delayed.normal} * (kNormalWeight - kEndWeight) + int64_t{run.now().normal} * kEndWeight +
            delayed.slow;
  }
  return cost;
}

int64_t WindowSearch::polish(Order& order, uint32_t begin) {
  const uint32_t size = model_.size();
  const uint32_t movable = std::min(kWindow, size - 1 - begin);
  const uint32_t end = std::min(begin + movable + kTail, size);
  for (View& view : views_) moveTo(view, order, begin, end);

  const int allowance = kNormalWeight * model_.timings.normal.issue;
  Order current(order.begin() + begin, order.begin() + end);
  Order trial;
  int64_t currentCost = costOf(current);
  int64_t lowestCost = currentCost;
  int64_t steps = int64_t{2} * size;
  for (int left = kTrials; left > 0; --left) {
    trial = current;
    if (!mover_.move(std::span(trial).first(movable), 1 << random_.between(1, kLongestReach))) continue;
    steps += std::ssize(trial);
    const int64_t cost = costOf(trial);
    if (cost > currentCost + random_.between(0, allowance * left / kTrials)) continue;
    std::swap(current, trial);
    currentCost = cost;
    if (cost > lowestCost) continue;
    lowestCost = cost;
    std::ranges::copy(current, order.begin() + begin);
  }
  return steps;
}

}  // namespace asmopt
