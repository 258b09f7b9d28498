#include "passes/schedule/window_search.h"

#include <algorithm>

namespace asmopt {
namespace {

constexpr uint32_t kTail = 12;  // nodes after the window, which show the stalls that it leaves
constexpr int kTrials = 256;
constexpr int kLongestReach = 5;  // as a power of two
constexpr int kEndWeight = 2;     // of `kNormalWeight`

}  // namespace

void WindowSearch::View::start(const Order& order) {
  saved_.reset();
  if (whole_.model().region().surroundings.cyclic) saved_.runTrip(order);
  savedAt_ = 0;
}

void WindowSearch::View::moveTo(const Order& order, uint32_t begin, uint32_t end) {
  for (; savedAt_ < begin; ++savedAt_) saved_.place(order[savedAt_]);
  trial_.resume(saved_, order);

  deadlines_.clear();
  std::vector<bool> isOpen(order.size());
  for (uint32_t at = begin; at < end; ++at) isOpen[order[at]] = true;
  const Cycles endTime = end < order.size() ? whole_.reachedAt(order[end]) : whole_.lastTrip();
  for (size_t at = end; at < order.size() + begin; ++at) {
    const bool isNextTrip = at >= order.size();
    const uint32_t node = order[at % order.size()];
    const Cycles reached = whole_.reachedAt(node) + (isNextTrip ? whole_.lastTrip() : Cycles{});
    for (const OrderModel::Need& need : whole_.model().node(node).needs) {
      if (need.producer == kNone || need.queue > Queue::Tensor || need.carried != isNextTrip ||
          !isOpen[need.producer])
        continue;
      isOpen[need.producer] = false;
      deadlines_.push_back({need.producer, reached - endTime});
    }
  }
}

int64_t WindowSearch::View::costOf(std::span<const uint32_t> nodes) {
  trial_.resume(saved_, nodes);
  for (const uint32_t node : nodes) trial_.place(node);
  const Cycles end = trial_.time();
  Cycles delayed = end;
  for (const auto [node, afterEnd] : deadlines_) delayed = later(delayed, trial_.doneAt(node) - afterEnd);
  // An early end still counts where a late result hides it, since other windows may bring that result
  // forward.
  return int64_t{delayed.normal} * (kNormalWeight - kEndWeight) + int64_t{end.normal} * kEndWeight +
         delayed.slow;
}

WindowSearch::WindowSearch(const std::deque<OrderRun>& runs, Random& random)
    : region_(runs.front().model().region()), random_(random), mover_(region_.graph, random) {
  for (const OrderRun& run : runs) views_.emplace_back(run);
}

void WindowSearch::start(const Order& order) {
  for (View& view : views_) view.start(order);
}

int64_t WindowSearch::costOf(std::span<const uint32_t> nodes) {
  int64_t cost = 0;
  for (View& view : views_) cost += view.costOf(nodes);
  return cost;
}

int64_t WindowSearch::polish(Order& order, uint32_t begin) {
  const uint32_t size = region_.graph.size();
  const uint32_t movable = std::min(kWindow, size - 1 - begin);
  const uint32_t end = std::min(begin + movable + kTail, size);
  for (View& view : views_) view.moveTo(order, begin, end);

  const int allowance = kNormalWeight * region_.timings.normal.issue;
  Order current(order.begin() + begin, order.begin() + end);
  Order trial;
  int64_t currentCost = costOf(current);
  int64_t lowestCost = currentCost;
  int64_t steps = size;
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
