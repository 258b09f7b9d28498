// Runs the operations of several trips through the cycle model, one by one, with the waits, nops and bank
// switches that they would get. It only guides the search: the final code is scored by the exact rules.
#pragma once

#include <array>
#include <vector>

#include "rewrite/loops/trip_graph.h"

namespace asmopt::loops {

constexpr size_t kQueues = static_cast<size_t>(Queue::Tensor) + 1;

class TripRun {
 public:
  static constexpr int kMostTrips = 6;

  /// What an operation waits for, once all before it have issued.
  struct Needs {
    Cycles results;
    int arrival = 0;  // of the memory operations, in the normal profile
    int slot = 0;
    uint8_t queues = 0;                    // as bits
    std::array<int16_t, kQueues> marks{};  // so many of each queue must be finished
  };
  struct Outlook {
    int start;
    int end;
    bool waits;
  };
  /// A wait before `node` also finishes `producer`, which is done by then anyway.
  struct Fold {
    uint32_t node;
    uint32_t producer;
    int tripsAgo;  // may be negative
  };

  explicit TripRun(const TripGraph& graph);
  TripRun(const TripRun&) = delete;
  TripRun& operator=(const TripRun&) = delete;

  void reset();
  /// Each memory operation is taken to arrive `caution` sixteenths of the way to its slow time.
  [[nodiscard]] Needs needsOf(uint32_t node, int trip, int caution = 0) const;
  [[nodiscard]] Outlook outlook(uint32_t node, const Needs& needs) const;
  void place(uint32_t node, int trip, const Needs& needs);

  [[nodiscard]] int now() const { return issue_.now().normal; }
  [[nodiscard]] int matrixFree() const { return units_.matrixFree.normal; }

  /// Two trips of the steady state.
  Cycles measure(const Schedule& schedule, std::vector<Fold>* folds = nullptr);

 private:
  struct Record {
    Cycles done;
    int slotAfter = 0;
    int16_t mark = 0;
  };
  struct Entry {
    Cycles done;  // and all before it
    uint32_t node;
    int trip;
  };
  struct Stream {
    std::vector<Entry> entries;
    int finished = 0;
  };

  void wait(uint32_t node, int trip, const Needs& needs);
  [[nodiscard]] bool switchesBanks(OpKind kind) const {
    return graph_.switchesBanks && kind != lastKind_ && kind != OpKind::Scalar;
  }

  const TripGraph& graph_;
  Units units_;
  IssueModel issue_;
  Cycles slot_;
  bool countsWaitStates_;
  std::vector<Record> records_;  // by trip and node
  std::array<Stream, kQueues> streams_;
  int slots_ = 0;  // the clock of hazards
  OpKind lastKind_ = OpKind::Matrix;
  std::vector<Fold>* folds_ = nullptr;
};

}  // namespace asmopt::loops
