// Looks for the tactic that gives the best schedule: first at random, then by small changes to the best so
// far.
#pragma once

#include <map>
#include <vector>

#include "rewrite/loops/trip_scheduler.h"
#include "rewrite/random.h"

namespace asmopt::loops {

class TripSearch {
 public:
  struct Found {
    int64_t cost = 0;  // in eighths of a cycle, for a blend of both profiles
    Schedule schedule;
    Tactic tactic;
  };

  TripSearch(const TripGraph& graph, Pressure limit, bool mayPipeline);

  void run(int tries);
  /// From now on a schedule must leave so many more registers unused.
  void tighten(int registers);

  [[nodiscard]] int64_t bestCost() const { return best_.empty() ? INT64_MAX : best_.front().cost; }
  /// Cheapest first.
  [[nodiscard]] const std::vector<Found>& best() const { return best_; }

 private:
  void tryTactic(const Tactic& tactic);
  [[nodiscard]] int64_t costOf(const Schedule& schedule);
  Tactic drawn();
  Tactic varied(Tactic tactic);

  const TripGraph& graph_;
  Pressure limit_;
  TripScheduler scheduler_;
  TripRun run_;
  Random random_;
  std::vector<Found> best_;
  int tried_ = 0;
};

}  // namespace asmopt::loops
