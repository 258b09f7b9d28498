// First the list scheduler runs with drawn strategies, each time from the best order so far or from the
// last one. Then threshold accepting polishes the winner: it moves one instruction at a time, with whatever
// depends on it, and keeps any change that loses less than a shrinking allowance. A long order gets most of
// that window by window. In a hot loop with bank conflicts, an order's cost is the mean of that with them and
// without.
#include "passes/schedule/search.h"

#include <algorithm>
#include <utility>

#include "passes/schedule/list_scheduler.h"
#include "passes/schedule/window_search.h"

namespace asmopt {
namespace {

constexpr int kSlowerPenalty = 16;
constexpr int kListStepsPerNode = 24;  // what a list schedule costs, in steps
constexpr uint32_t kQuickLookAhead = 12;
constexpr int kSteadyWarmUp = 3;
constexpr int kStoreSwapMargins = 5;
// Where two phases end, in percent of the steps.
constexpr int kListsUntil = 25;
constexpr int kLongMovesUntil = 45;

class Search {
 public:
  Search(const OrderModel& model, const SearchLimits& limits)
      : model_(model),
        plain_(limits.steps > 0 && model.region().inHotLoop ? model.withoutConflicts() : nullptr),
        limits_(limits),
        bound_(model.lowerBound() + (plain_ ? plain_->lowerBound() : 0)),
        best_(model.writtenOrder()),
        mover_(model.region().graph, random_) {
    runs_.emplace_back(model);
    if (plain_) runs_.emplace_back(*plain_);
    written_ = bestCycles_ = measure(best_, kSteadyWarmUp);
    bestCost_ = costOf(written_);
  }

  std::vector<Order> run() {
    if (!worthwhile(bound_)) return {};
    drawLists(limits_.steps * kListsUntil / 100);
    keepBest();
    if (limits_.steps == 0 || model_.size() <= 2) return std::move(found_);
    const bool isLong = model_.size() > 2 * WindowSearch::kWindow;
    polish(isLong ? limits_.steps * kLongMovesUntil / 100 : limits_.steps);
    keepBest();
    if (isLong) polishWindows();
    keepBest();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool worthwhile(int cycles) const {
    return cycles < written_.normal && cycles * 100.0 <= written_.normal * (100 - limits_.marginPercent);
  }
  [[nodiscard]] bool atBound() const {
    return bestCycles_.normal <= bound_ && bestCycles_.slow <= written_.slow;
  }

  [[nodiscard]] int64_t costOf(Cycles cycles) const {
    return int64_t{cycles.normal} * kNormalWeight + cycles.slow +
           int64_t{std::max(cycles.slow - written_.slow, 0)} * kSlowerPenalty;
  }

  Cycles measure(const Order& order, int warmUp = 1) {
    Cycles sum;
    for (OrderRun& run : runs_) sum += run.measure(order, warmUp);
    return sum;
  }

  void spend(int64_t steps) {
    constexpr int kStepsPerReport = 22;  // as a power of two
    if (limits_.progress && (spent_ + steps) >> kStepsPerReport != spent_ >> kStepsPerReport)
      limits_.progress(static_cast<double>(spent_) / static_cast<double>(limits_.steps));
    spent_ += steps;
  }

  /// Returns the order's cost in the steady state.
  int64_t offer(const Order& order) {
    const Cycles cycles = measure(order, kSteadyWarmUp);
    const int64_t cost = costOf(cycles);
    spend(int64_t{kSteadyWarmUp + 1} * model_.size());
    if (cost < bestCost_) {
      best_ = order;
      bestCost_ = cost;
      bestCycles_ = cycles;
    }
    return cost;
  }

  /// The model only guides, so the exact score gets the best order of each phase. Readers and other tools
  /// take LDS stores to keep their order, so they change places only if that gains a loop several margins.
  void keepBest() {
    if (!worthwhile(bestCycles_.normal)) return;
    Order order = withStoresAsWritten(model_.region().graph, best_);
    if (order != best_ && model_.region().inLoop &&
        measure(order, kSteadyWarmUp).normal * (100 - kStoreSwapMargins * limits_.marginPercent) >
            bestCycles_.normal * 100.0)
      order = best_;
    if (found_.empty() || found_.front() != order) found_.insert(found_.begin(), std::move(order));
  }

  void drawLists(int64_t until) {
    Order last =
        listSchedule(model_, runs_.front(), best_,
                     {.lookAhead = limits_.steps == 0 ? kQuickLookAhead : Strategy{}.lookAhead}, random_);
    offer(last);
    for (size_t round = 0; spent_ < until && !atBound(); ++round) {
      // One draw per statement: compilers differ in the order in which they evaluate arguments.
      const Strategy strategy = Strategy::drawn(random_);
      const Order& previous = random_.below(3) == 0 ? last : best_;
      OrderRun& run = runs_[round % runs_.size()];
      last = listSchedule(run.model(), run, previous, strategy, random_);
      spend(int64_t{kListStepsPerNode} * model_.size());
      offer(last);
    }
  }

  void polish(int64_t until) {
    const int64_t start = spent_;
    const int64_t allowance = int64_t{kNormalWeight} * model_.region().timings.normal.issue * 3 / 2;
    Order current = best_;
    Order trial;
    int64_t currentCost = costOf(measure(current));
    int64_t lowestCost = currentCost;
    while (spent_ < until && !atBound()) {
      const int reach = 1 << random_.between(1, 7);
      trial = current;
      spend(reach);
      if (!mover_.move(std::span(trial).first(model_.size() - 1), reach)) continue;
      const int64_t cost = costOf(measure(trial));
      spend(int64_t{2} * model_.size());
      const int64_t threshold = allowance * (until - spent_) / (until - start);
      if (cost > currentCost && (cost > currentCost + threshold || cost > lowestCost + 2 * threshold))
        continue;
      // Two trips can hide a backlog that a longer run shows.
      if (cost < lowestCost && offer(trial) > cost + allowance && cost < bestCost_) continue;
      lowestCost = std::min(lowestCost, cost);
      currentCost = cost;
      std::swap(current, trial);
    }
  }

  void polishWindows() {
    WindowSearch windows(runs_, random_);
    Order current = best_;
    while (spent_ < limits_.steps && !atBound()) {
      windows.start(current);
      int64_t currentCost = costOf(measure(current));
      for (uint32_t begin = 0; begin + 2 < model_.size() && spent_ < limits_.steps;
           begin += 1 + random_.below(WindowSearch::kWindow)) {
        Order trial = current;
        spend(windows.polish(trial, begin) + int64_t{2} * model_.size());
        if (const int64_t cost = costOf(measure(trial)); cost <= currentCost) {
          current = std::move(trial);
          currentCost = cost;
        } else {
          measure(current);  // for the next window's deadlines
        }
      }
      offer(current);
    }
  }

  const OrderModel& model_;
  std::unique_ptr<OrderModel> plain_;
  const SearchLimits& limits_;
  std::deque<OrderRun> runs_;  // all cycles here are sums over them
  Random random_;
  int64_t spent_ = 0;
  Cycles written_;
  int bound_;

  Order best_;
  Cycles bestCycles_;
  int64_t bestCost_ = 0;
  std::vector<Order> found_;
  Mover mover_;
};

}  // namespace

std::vector<Order> searchOrders(const OrderModel& model, const SearchLimits& limits) {
  return Search(model, limits).run();
}

}  // namespace asmopt
