// Schedules a loop as a machine would that looks two trips ahead. A backward pass gives each operation a
// deadline. A forward pass then runs trip after trip, and at each step takes the ready operation that is most
// urgent and wastes least. What has run ahead when a trip ends becomes stage 0.
#pragma once

#include <array>
#include <vector>

#include "rewrite/loops/trip_run.h"

namespace asmopt::loops {

/// How to weigh things. Each is a level from 0 to `kTop`, which the search varies.
struct Tactic {
  static constexpr int kTop = 16;

  struct Deadlines {
    int byPath = kTop;  // against the written order
    int caution = 8;
    int issueShare = 8;
    EnumArray<OpKind, int> spacing{};  // of memory operations, towards an even spread over the trip

    bool operator==(const Deadlines&) const = default;
  };
  Deadlines deadlines;
  EnumArray<OpKind, int> lead{};   // before the deadline
  EnumArray<OpKind, int> reach{};  // how far ahead of the most urgent one it may run
  EnumArray<OpKind, int> habit{};  // to go on with the same kind
  int stallWeight = 6;
  int idleWeight = 10;
  int waitWeight = 4;
  int caution = 4;
  int reserve = 4;   // registers that only the most urgent operation may take
  int lateness = 0;  // of the branch
};

class TripScheduler {
 public:
  TripScheduler(const TripGraph& graph, Pressure limit, bool mayPipeline);

  Schedule schedule(const Tactic& tactic);

 private:
  struct Ready {
    int key;
    uint32_t node;
    int trip;
    TripRun::Needs needs;
  };
  struct Choice {
    OpKind kind;
    size_t index;
  };

  void findDeadlines(const Tactic::Deadlines& plan);
  void start();
  /// Runs up to and including the branch of `trip`. With `ahead`, exactly those of its nodes run that are in
  /// stage 0 there.
  void runPass(int trip, const std::vector<uint8_t>* ahead, Schedule& out);
  void release(uint32_t node, int trip);
  void place(uint32_t node, int trip, const TripRun::Needs& needs, Schedule& out);
  [[nodiscard]] Choice choose() const;
  [[nodiscard]] size_t indexOf(uint32_t node, int trip) const {
    return static_cast<size_t>(trip) * graph_.size() + node;
  }

  const TripGraph& graph_;
  Pressure limit_;
  bool mayPipeline_;
  TripRun run_;
  std::vector<int> unavoidable_;  // by node: for how long it outlasts any matrix instruction

  Tactic tactic_;
  std::vector<int> deadlines_;
  int period_ = 0;
  EnumArray<OpKind, int> leads_{};
  EnumArray<OpKind, int> reaches_{};
  EnumArray<OpKind, int> habits_{};
  int stallWeight_ = 0;
  int idleWeight_ = 0;
  int waitWeight_ = 0;

  EnumArray<OpKind, std::vector<Ready>> ready_;  // most urgent last
  std::vector<uint16_t> waiting_;                // by trip and node
  std::vector<uint16_t> unread_;                 // by trip, from -1 on, and parcel
  const std::vector<uint8_t>* ahead_ = nullptr;
  int newest_ = 0;     // the trip whose branch comes next
  uint32_t owed_ = 0;  // nodes that must run before that branch
  Pressure live_;
  OpKind lastKind_ = OpKind::Scalar;
};

}  // namespace asmopt::loops
