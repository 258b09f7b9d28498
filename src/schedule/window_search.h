// Polishes a long order a few instructions at a time. A trial then runs only those and the next few through
// the model, from a saved state, so a budget buys many times the trials that whole trips would allow. What a
// window does to later code it sees as the time at which it ends, and as deadlines for the results of its
// accesses.
#pragma once

#include <deque>
#include <vector>

#include "schedule/model_run.h"
#include "schedule/moves.h"

namespace asmopt {

constexpr int kNormalWeight = 8;  // against 1 for the slow profile

class WindowSearch {
 public:
  static constexpr uint32_t kWindow = 48;

  /// `runs` are of models of one region, whose costs are added.
  WindowSearch(std::deque<ModelRun>& runs, Random& random);

  /// Reorders the window at `begin`. Returns the steps taken.
  int64_t polish(Order& order, uint32_t begin);

 private:
  struct Deadline {
    uint32_t node;
    Cycles afterEnd;  // how long after the window's end the wave comes to wait for it
  };
  /// A window as one model sees it.
  struct View {
    ModelRun& run;
    std::vector<Deadline> deadlines;
  };

  void moveTo(View& view, const Order& order, uint32_t begin, uint32_t end) const;
  int64_t costOf(std::span<const uint32_t> nodes);

  const Model& model_;
  int trip_;  // that the window is in
  Random& random_;
  Mover mover_;
  std::vector<View> views_;
};

}  // namespace asmopt
