// A lifted loop as its scheduler sees it: what each operation costs, what it waits for, and how many
// registers its results hold for how long.
#pragma once

#include <array>
#include <vector>

#include "analysis/hardware/rule_set.h"
#include "analysis/timing/issue_model.h"
#include "rewrite/loops/loop_body.h"

namespace asmopt::loops {

/// The scheduler treats operations of one kind alike.
enum class OpKind : uint8_t { Matrix, Valu, Packed, LdsRead, LdsWrite, Memory, Scalar, Count };

/// Vector registers in use.
struct Pressure {
  int all = 0;
  int vgprOnly = 0;  // those that cannot be AGPRs

  Pressure& operator+=(Pressure other) { return *this = {all + other.all, vgprOnly + other.vgprOnly}; }
  Pressure& operator-=(Pressure other) { return *this = {all - other.all, vgprOnly - other.vgprOnly}; }
  [[nodiscard]] int beyond(Pressure limit) const {
    return std::max({all - limit.all, vgprOnly - limit.vgprOnly, 0});
  }
};

struct TripGraph {
  struct Link {
    uint32_t node = 0;  // at the other end
    uint8_t trips = 0;
    uint8_t slots = 0;    // of a hazard
    bool stalls = false;  // for the result of a VALU
    bool onCompletion = false;
  };
  /// Words of one result that have the same readers.
  struct Parcel {
    uint32_t node = 0;
    Pressure size;
    std::vector<Link> readers;
  };
  struct Node {
    uint32_t op = 0;
    Cost cost;
    OpKind kind = OpKind::Scalar;
    Queue queue = Queue::Count;
    bool inOrder = true;
    bool fillsSlot = false;
    bool inSpan = false;
    bool glued = false;  // to the node before it
    Pressure born;
    Pressure growth;  // less what only it reads
    std::vector<Link> before;
    std::vector<Link> after;
    std::vector<std::pair<uint32_t, uint8_t>> parcels;  // that it reads, and from how many trips ago
  };

  /// Each use of a unit lasts `sharers` times as long. The body must have an order.
  TripGraph(const LoopBody& body, const Program& program, const RuleSet& rules,
            const TimingProfiles& profiles, int sharers);

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes.size()); }
  /// The branch that ends the trip.
  [[nodiscard]] uint32_t last() const { return size() - 1; }

  Target target;
  TimingProfiles timings;
  std::vector<Node> nodes;  // in an order that one trip can run
  std::vector<Parcel> parcels;
  Pressure invariants;
  EnumArray<OpKind, int> counts{};
  int bound = 0;        // cycles that the busiest unit takes
  int pairedBound = 0;  // the same if all arithmetic that can issue in pairs did
  bool switchesBanks = false;
};

/// The loop that results. The operations that run a trip ahead are in stage 0, and the others in stage 1.
struct Schedule {
  std::vector<uint32_t> order;
  std::vector<uint8_t> stages;  // by node

  [[nodiscard]] bool isPipelined() const { return std::ranges::count(stages, 1) > 0; }
};

/// At the peak.
Pressure pressureOf(const TripGraph& graph, const Schedule& schedule);

}  // namespace asmopt::loops
