// Polishes a long order a few instructions at a time. A trial then runs only those and the next few through
// the model, from a saved state, so a budget buys many times the trials that whole trips would allow. What a
// window does to later code it sees as the time at which it ends, and as deadlines for the results of its
// accesses.
#pragma once

#include <deque>
#include <vector>

#include "passes/schedule/moves.h"

namespace asmopt {

constexpr int kNormalWeight = 8;  // against 1 for the slow profile

class WindowSearch {
 public:
  static constexpr uint32_t kWindow = 48;

  /// `runs` are of models of one region, whose costs are added.
  WindowSearch(const std::deque<OrderRun>& runs, Random& random);

  /// Starts a sweep over `order`, from its first node.
  void start(const Order& order);
  /// Reorders the window at `begin`, which must not lie before that of the last call. The runs must have
  /// measured `order` last. Returns the steps taken.
  int64_t polish(Order& order, uint32_t begin);

 private:
  /// A window as one model sees it.
  class View {
   public:
    explicit View(const OrderRun& whole) : whole_(whole), saved_(whole.model()), trial_(whole.model()) {}

    void start(const Order& order);
    void moveTo(const Order& order, uint32_t begin, uint32_t end);
    int64_t costOf(std::span<const uint32_t> nodes);

   private:
    struct Deadline {
      uint32_t node;
      Cycles afterEnd;  // how long after the window's end the wave comes to wait for it
    };

    const OrderRun& whole_;
    OrderRun saved_;  // before the window
    uint32_t savedAt_ = 0;
    OrderRun trial_;
    std::vector<Deadline> deadlines_;
  };

  int64_t costOf(std::span<const uint32_t> nodes);

  const Region& region_;
  Random& random_;
  Mover mover_;
  std::deque<View> views_;
};

}  // namespace asmopt
