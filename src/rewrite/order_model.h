// A quick estimate of what an order will cost once it has its waits, nops and bank switches. It only
// guides the search: the final code is built and scored by the exact rules.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/timing/timed_queue.h"
#include "ir/wave_modes.h"
#include "rewrite/region.h"

namespace asmopt {

using Order = std::vector<uint32_t>;

class OrderModel {
 public:
  /// An operation that a node waits for.
  struct Need {
    uint32_t producer;  // kNone: from before the region, with `entryLeft` younger ones
    Queue queue;
    uint8_t entryLeft = 0;
    bool needsZero = false;
    bool carried = false;
  };
  struct Hazard {
    uint32_t producer;
    int distance;
  };
  /// In expert mode, VALU instructions keep their order only within one of these.
  enum class Pipe : uint8_t { Plain, Matrix, Trans, Double, Count };
  struct Node {
    Cost cost;
    std::span<const Need> needs;
    std::span<const Hazard> hazards;
    std::span<const uint32_t> inputs;  // nodes whose result it stalls for
    BankNeed banks;
    Queue completion = Queue::Count;  // Count if it is in none
    Pipe pipe = Pipe::Plain;
    bool replayed = false;
    bool tracksSources = false;  // in expert mode
    bool fillsSlot = false;      // it counts towards hazard distances
    bool taken = false;          // a branch other than the back edge
  };

  /// It follows one wave. Others that run in step with it make each use of a unit last that much longer.
  explicit OrderModel(const Region& region, int wavesInStep = 1)
      : OrderModel(region, wavesInStep, region.timings) {}
  OrderModel(const Region& region, int wavesInStep, const TimingProfiles& timings);
  OrderModel(const OrderModel&) = delete;
  OrderModel& operator=(const OrderModel&) = delete;

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes_.size()); }
  [[nodiscard]] const Node& node(uint32_t index) const { return nodes_[index]; }
  [[nodiscard]] Order writtenOrder() const;
  /// No order can take fewer cycles.
  [[nodiscard]] int lowerBound() const;
  /// The same model as if LDS had no bank conflicts. Null if it has none.
  [[nodiscard]] std::unique_ptr<OrderModel> withoutConflicts() const;

 private:
  /// In a loop: for how long instructions that hold the wave outlast any matrix instruction.
  [[nodiscard]] int leastMatrixIdle() const;
  void addRegisterNeeds(uint32_t index, const Edge& edge, bool carried);
  void addEntryNeeds(uint32_t index);

  const Region& region_;
  int wavesInStep_;
  std::vector<Node> nodes_;
  std::vector<RuleSet::Roles> roles_;
  std::vector<Need> needs_;
  std::vector<Hazard> hazards_;
  std::vector<uint32_t> inputs_;
  bool mixesPipes_ = false;
  bool mixesMemory_ = false;
};

/// Runs nodes one by one through the model.
class OrderRun {
 public:
  /// What placing a node next would mean, in the normal profile.
  struct Outlook {
    int startBy;  // other work that ends by then does not delay it
    int end;
    bool switchesBanks;
  };

  explicit OrderRun(const OrderModel& model);
  OrderRun(const OrderRun&) = delete;
  OrderRun& operator=(const OrderRun&) = delete;

  [[nodiscard]] const OrderModel& model() const { return model_; }
  void reset();
  /// Takes the state of another run of the same model, from which it differs only in having placed `nodes`.
  void resume(const OrderRun& other, std::span<const uint32_t> nodes);
  void place(uint32_t index);
  void runTrip(std::span<const uint32_t> order);
  void endTrip();
  [[nodiscard]] Outlook outlook(uint32_t index) const;
  [[nodiscard]] int now() const { return issue_.now().normal; }
  /// When the node last issued, from the start of its trip.
  [[nodiscard]] int issuedAt(uint32_t index) const { return placed_[index].issuedAt; }
  /// When the wave last came to the node, before any wait for it, from the start of its trip.
  [[nodiscard]] Cycles reachedAt(uint32_t index) const { return placed_[index].reachedAt; }
  [[nodiscard]] Cycles lastTrip() const { return lastTrip_; }
  [[nodiscard]] Cycles time() const { return issue_.now(); }
  [[nodiscard]] Cycles doneAt(uint32_t index) const { return placed_[index].done; }

  /// Cycles for one trip after `warmUp` others, or for straight-line code to its end.
  Cycles measure(std::span<const uint32_t> order, int warmUp = 1);

  /// The order with the waits that can be folded into earlier ones at no cost. With `asWritten`, also those
  /// that the input has finished by then; the order must then be the written one.
  Proposal propose(const Order& order, bool asWritten = false);

 private:
  static constexpr int kNever = -(1 << 28);
  static constexpr size_t kWaitKinds = 8;

  struct Stream : TimedQueue {
    int atTripStart = 0;
    uint8_t waitKind = 0;  // streams of one kind can share a wait instruction
    uint8_t capacity = 0;
  };
  struct Placed {
    Cycles done;
    Cycles reachedAt;
    int slotAfter = kNever;
    int issuedAt = 0;
    int inPipe = kNever;
    std::array<int, 3> numbers{kNever, kNever, kNever};  // in its completion, replay and source streams
  };
  struct LastWait {
    Cycles time{kNever, kNever};
    uint32_t node = kNone;
  };

  [[nodiscard]] int numberOf(const OrderModel::Need& need) const;
  void wait(uint32_t index);
  bool foldsIntoLastWait(const OrderModel::Need& need, int number);

  const OrderModel& model_;
  Units units_;
  IssueModel issue_;
  Cycles slot_;
  Cycles bankSwitch_;
  Cycles lastDone_;
  EnumArray<Queue, Stream> streams_;
  EnumArray<OrderModel::Pipe, QueueCount> pipes_;
  std::array<LastWait, kWaitKinds> lastWaits_;
  std::vector<Placed> placed_;
  BankNeed banks_;
  int slots_ = 0;  // the clock of hazards: wait states, or VALU slots
  Cycles tripStart_;
  Cycles lastTrip_;
  bool countsWaitStates_;
  bool hasBanks_;

  std::vector<EarlyWait>* earlyWaits_ = nullptr;  // set while proposing
  std::vector<EnumArray<Queue, int>> writtenFinished_;
};

}  // namespace asmopt
