// A quick estimate of what a schedule will cost once it has its waits, nops and bank switches. It only guides
// the search: the final code is built and scored by the exact rules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/timing/issue_model.h"
#include "ir/wave_modes.h"
#include "lift/loop_graph.h"
#include "lift/region.h"

namespace asmopt {

using Order = std::vector<uint32_t>;

/// In a pipelined loop, the operations that run a trip ahead are in stage 0, and the others in stage 1.
struct Schedule {
  Order order;
  std::vector<uint8_t> stages;  // by node

  [[nodiscard]] bool isPipelined() const { return std::ranges::count(stages, 1) > 0; }
  bool operator==(const Schedule&) const = default;
};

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

class Model {
 public:
  struct Link {
    uint32_t node = 0;  // at the other end
    uint8_t trips = 0;
    uint8_t slots = 0;    // of a hazard
    bool stalls = false;  // for the result of a VALU
  };
  /// In expert mode, VALU instructions keep their order only within one of these.
  enum class Pipe : uint8_t { Plain, Matrix, Trans, Double, Count };
  struct Node {
    Cost cost;
    std::vector<Promise> needs;  // the operations that it waits for, for registers too
    std::vector<Link> delays;    // those of `before` that take time
    BankNeed banks;
    Queue completion = Queue::Count;  // Count if it is in none
    OpKind kind = OpKind::Scalar;
    Pipe pipe = Pipe::Plain;
    bool replayed = false;
    bool tracksSources = false;  // in expert mode
    bool fillsSlot = false;      // it counts towards hazard distances
    bool taken = false;          // a branch other than the back edge
    bool glued = false;          // to the node before it
  };
  /// What only the list scheduler reads of a node.
  struct Ties {
    std::vector<Link> before;
    std::vector<Link> after;
    Pressure born;
    Pressure growth;          // less what only it reads
    std::vector<Link> reads;  // of `liveRanges`
  };
  /// Words of one result that have the same readers.
  struct LiveRange {
    uint32_t node = 0;
    Pressure size;
    std::vector<Link> readers;
  };

  /// It follows one wave. Others that run in step with it make each use of a unit last `sharers` times as
  /// long.
  Model(const Region& region, const TimingProfiles& profiles, int sharers = 1);
  Model(const LoopGraph& loop, const Program& program, const RuleSet& rules, const TimingProfiles& profiles,
        int sharers);

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes.size()); }
  /// The branch that ends the trip, or the end of the region.
  [[nodiscard]] uint32_t last() const { return size() - 1; }
  [[nodiscard]] Schedule written() const;
  /// No schedule can take fewer cycles. With `inPairs`, not even if all arithmetic that can issue in pairs
  /// does.
  [[nodiscard]] int lowerBound(bool inPairs = false) const;
  [[nodiscard]] Pressure peakOf(const Schedule& schedule) const;

  const DependenceGraph& graph;
  Target target;
  TimingProfiles timings;
  bool cyclic = true;
  Queues inFlightAtStart;
  BankNeed banksAtStart;
  bool switchesBanks = false;
  std::vector<Node> nodes;
  std::vector<Ties> ties;
  EnumArray<OpKind, int> counts{};
  std::vector<LiveRange> liveRanges;  // empty where values are pinned to their registers
  Pressure invariants;

 private:
  void addNodes(const Program& program, const RuleSet& rules, const TimingProfiles& profiles, int sharers);
  void addLinks(const RuleSet& rules, const LoopGraph* loop);
  void addWaits(uint32_t index, const Edge& edge, const Instruction& first, const Instruction& second,
                const Policy& policy);
  void addEntryNeeds(const HardwareState& entry);
  void addLiveRanges(const LoopGraph& loop);

  EnumSet<Lane> lanes_;
};

/// When operations from before a region are assumed to be done: they are about half way.
Cycles entryDoneAt(Queue queue, const TimingProfiles& timings);

}  // namespace asmopt
