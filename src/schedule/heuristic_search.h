// Looks for the heuristic that gives the best schedule: first at random, then by small changes to the best so
// far.
#pragma once

#include <functional>
#include <vector>

#include "schedule/list_scheduler.h"
#include "schedule/random.h"

namespace asmopt {

class HeuristicSearch {
 public:
  struct Found {
    int64_t cost = 0;
    Schedule schedule;
    Heuristic heuristic;
  };

  using Judge = std::function<int64_t(const Schedule&)>;

  /// `judge` gives the time that a schedule takes. The search adds a cost for registers beyond `limit`.
  HeuristicSearch(const Model& model, Judge judge, Random random, Pressure limit = {reg::kCount, reg::kCount},
                  bool mayPipeline = false);

  /// Stops early after `patience` tries in a row that gain next to nothing.
  void run(int tries, int patience = INT32_MAX);
  /// From now on a schedule must leave so many more registers unused.
  void tighten(int registers);

  [[nodiscard]] int64_t bestCost() const { return best_.empty() ? INT64_MAX : best_.front().cost; }
  /// Cheapest first.
  [[nodiscard]] const std::vector<Found>& best() const { return best_; }

 private:
  void tryHeuristic(Heuristic heuristic);
  [[nodiscard]] int64_t costOf(const Schedule& schedule);
  [[nodiscard]] bool isPinned() const { return model_.liveRanges.empty(); }
  Heuristic fillingStalls();
  Heuristic drawn();
  Heuristic varied(Heuristic heuristic);

  const Model& model_;
  Pressure limit_;
  ListScheduler scheduler_;
  Judge judge_;
  Random random_;
  std::vector<Found> best_;
  int tried_ = 0;
};

}  // namespace asmopt
