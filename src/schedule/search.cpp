// First the list scheduler runs with many heuristics. Then threshold accepting polishes the winner: it moves
// one instruction at a time, with whatever depends on it, and keeps any change that loses less than a
// shrinking allowance. A long order gets that window by window. In a hot loop with bank conflicts, an
// order's cost is the sum of that with them and without.
#include "schedule/search.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "schedule/heuristic_search.h"
#include "schedule/window_search.h"

namespace asmopt {
namespace {

constexpr int kSlowerPenalty = 16;
constexpr int kListStepsPerNode = 24;  // what a list schedule costs, in steps
constexpr int kStoreSwapMargins = 5;
constexpr int kListsPercent = 45;  // of the steps
constexpr int kPatienceDivisor = 4;
constexpr int kLeastGain = 512;  // as a divisor
constexpr int kSweepsPerProposal = 3;

/// A later round starts from another order, and so makes other tries. The same code makes the same ones.
uint64_t seedOf(const Region& region) {
  uint64_t seed = 0;
  for (uint32_t node = 0; node < region.graph.size(); ++node)
    seed = mixHash(seed, region.graph.instruction(node).traits.hash());
  return seed;
}

/// From the written order, which is the easiest to read.
int64_t distanceOf(const Order& order) {
  int64_t distance = 0;
  for (int64_t place = 0; const uint32_t node : order) distance += std::abs(node - place++);
  return distance;
}

class Search {
 public:
  Search(const Region& region, int sharers, const SearchLimits& limits)
      : region_(region),
        limits_(limits),
        model_(models_.emplace_back(region, region.timings, sharers)),
        random_(seedOf(region)),
        best_(model_.written()),
        mover_(region.graph, random_) {
    const auto conflicts = [&](const Instruction& item) { return region.timings.waysOf(item.id) > 1; };
    if (limits.steps > 0 && region.inHotLoop && std::ranges::any_of(region.items, conflicts))
      models_.emplace_back(region, region.timings.withoutConflicts(), sharers);
    for (const Model& model : models_) {
      runs_.emplace_back(model);
      bound_ += model.lowerBound();
    }
    written_ = bestCycles_ = measure(best_);
    lastGain_.cost = bestCost_ = costOf(written_);
  }

  std::vector<Proposal> run() {
    if (!worthwhile(bound_)) return {};
    drawLists(limits_.steps * kListsPercent / 100);
    keep(best_);
    if (limits_.steps == 0 || model_.size() <= 2) return std::move(found_);
    model_.size() > 2 * WindowSearch::kWindow ? polishWindows() : polish();
    keep(best_);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool worthwhile(int cycles) const {
    return cycles < written_.normal && cycles * 100.0 <= written_.normal * (100 - limits_.marginPercent);
  }
  [[nodiscard]] bool atBound() const {
    return bestCycles_.normal <= bound_ && bestCycles_.slow <= written_.slow;
  }

  /// A phase ends early once it has stopped gaining.
  [[nodiscard]] bool goesOn(int64_t until) const {
    return spent_ < until && !atBound() && spent_ - lastGain_.spent < limits_.steps / kPatienceDivisor;
  }

  [[nodiscard]] int64_t costOf(Cycles cycles) const {
    return int64_t{cycles.normal} * kNormalWeight + cycles.slow +
           int64_t{std::max(cycles.slow - written_.slow, 0)} * kSlowerPenalty;
  }

  Cycles measure(const Schedule& schedule, int trips = 2) {
    Cycles sum;
    for (ModelRun& run : runs_) sum += run.measure(schedule, trips);
    return sum;
  }

  void spend(int64_t steps) {
    constexpr int kStepsPerReport = 22;  // as a power of two
    if (limits_.progress && (spent_ + steps) >> kStepsPerReport != spent_ >> kStepsPerReport)
      limits_.progress(static_cast<double>(spent_) / static_cast<double>(limits_.steps));
    spent_ += steps;
  }

  /// Returns the order's cost in the steady state.
  int64_t offer(const Schedule& schedule) {
    const Cycles cycles = measure(schedule);
    const int64_t cost = costOf(cycles);
    spend(int64_t{ModelRun::kMostTrips} * model_.size());
    if (cost < bestCost_ || (cost == bestCost_ && distanceOf(schedule.order) < distanceOf(best_.order))) {
      if (cost < lastGain_.cost - lastGain_.cost / kLeastGain) lastGain_ = {cost, spent_};
      best_ = schedule;
      bestCost_ = cost;
      bestCycles_ = cycles;
    }
    return cost;
  }

  /// The model only guides, so the exact score gets several orders of each phase. Readers and other tools
  /// take LDS stores to keep their order, so they change places only if that gains a loop several margins.
  void keep(const Schedule& schedule) {
    const int cycles = measure(schedule).normal;
    if (!worthwhile(cycles)) return;
    Schedule chosen{withStoresAsWritten(region_.graph, schedule.order), schedule.stages};
    if (chosen.order != schedule.order && region_.inLoop &&
        measure(chosen).normal * (100 - kStoreSwapMargins * limits_.marginPercent) > cycles * 100.0)
      chosen = schedule;
    if (std::ranges::count(found_, chosen.order, &Proposal::order) == 0)
      found_.insert(found_.begin(), {chosen.order, runs_.front().findEarlyWaits(chosen)});
  }

  void drawLists(int64_t until) {
    std::deque<HeuristicSearch> searches;
    for (const Model& model : models_)
      searches.emplace_back(model, std::bind_front(&Search::offer, this), random_);
    for (size_t round = 0; round == 0 || goesOn(until); ++round) {
      searches[round % searches.size()].run(1);
      spend(int64_t{kListStepsPerNode} * model_.size());
    }
    if (region_.inHotLoop && until > 0)
      for (const HeuristicSearch& search : searches)
        for (const HeuristicSearch::Found& found : search.best() | std::views::reverse) keep(found.schedule);
  }

  void polish() {
    const int64_t until = spent_ + limits_.steps / 3;
    const int64_t start = spent_;
    const int64_t allowance = int64_t{kNormalWeight} * model_.timings.normal.issue * 3 / 2;
    Schedule current = best_;
    Schedule trial = current;
    int64_t currentCost = costOf(measure(current, 1));
    int64_t lowestCost = currentCost;
    while (spent_ < until && !atBound()) {
      const int reach = 1 << random_.between(1, 7);
      trial.order = current.order;
      spend(reach);
      if (!mover_.move(std::span(trial.order).first(model_.size() - 1), reach)) continue;
      const int64_t cost = costOf(measure(trial, 1));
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
    Schedule current = best_;
    int sweeps = 0;
    lastGain_.spent = spent_;
    while (goesOn(limits_.steps)) {
      int64_t currentCost = costOf(measure(current, 1));
      for (uint32_t begin = 0; begin + 2 < model_.size() && spent_ < limits_.steps;
           begin += 1 + random_.below(WindowSearch::kWindow)) {
        Schedule trial = current;
        spend(windows.polish(trial.order, begin) + int64_t{2} * model_.size());
        if (const int64_t cost = costOf(measure(trial, 1)); cost <= currentCost) {
          current = std::move(trial);
          currentCost = cost;
        }
      }
      offer(current);
      if (region_.inHotLoop && ++sweeps % kSweepsPerProposal == 0) keep(current);
    }
  }

  const Region& region_;
  const SearchLimits& limits_;
  std::deque<Model> models_;
  const Model& model_;
  std::deque<ModelRun> runs_;  // all cycles here are sums over them
  Random random_;
  int64_t spent_ = 0;
  Cycles written_;
  int bound_ = 0;
  Schedule best_;
  Cycles bestCycles_;
  int64_t bestCost_ = 0;
  struct {
    int64_t cost = 0;
    int64_t spent = 0;
  } lastGain_;  // or the start of the phase
  std::vector<Proposal> found_;
  Mover mover_;
};

}  // namespace

std::vector<Proposal> searchOrders(const Region& region, int sharers, const SearchLimits& limits) {
  return Search(region, sharers, limits).run();
}

}  // namespace asmopt
