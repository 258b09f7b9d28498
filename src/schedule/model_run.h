// Runs the nodes of several trips through a `Model`, one by one, with the waits, nops and bank switches that
// they would get.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "schedule/model.h"

namespace asmopt {

class ModelRun {
 public:
  static constexpr int kMostTrips = 4;

  /// What a node waits for, once all before it have issued.
  struct Readiness {
    int results = 0;  // times are in the normal profile
    int arrival = 0;  // of the memory operations
    int slot = 0;
    uint16_t queues = 0;  // as bits
    EnumArray<Queue, int16_t> numbers{};
  };
  /// What placing a node next would mean.
  struct alignas(8) Outlook {  // so that it is returned in registers, not through the stack
    int start;
    int end;
    bool waits;
  };

  explicit ModelRun(const Model& model);
  ModelRun(const ModelRun&) = delete;
  ModelRun& operator=(const ModelRun&) = delete;

  [[nodiscard]] const Model& model() const { return model_; }
  void reset();
  void place(uint32_t index, int trip);
  void runTrip(std::span<const uint32_t> order, int trip);
  /// Each memory operation is taken to arrive `caution` sixteenths of the way to its slow time.
  [[nodiscard]] Readiness readinessOf(uint32_t index, int trip, int caution = 0) const;
  [[nodiscard]] Outlook outlook(uint32_t index, const Readiness& readiness) const;

  [[nodiscard]] Cycles now() const { return state_.issue.now(); }
  [[nodiscard]] int matrixFree() const { return state_.units.matrixFree.normal; }
  [[nodiscard]] Cycles doneAt(uint32_t index, int trip) const { return placed_[slotOf(index, trip)].done; }

  /// For a search that tries several ways on from one point.
  void save() { saved_ = state_; }
  void rewind() { state_ = saved_; }

  /// Cycles for a trip, as the mean of `trips` after as many others; or for straight-line code to its end.
  Cycles measure(const Schedule& schedule, int trips = 2);
  /// The waits of a schedule that can be folded into earlier ones at no cost.
  std::vector<EarlyWait> findEarlyWaits(const Schedule& schedule);
  /// The same for the written order of these items, with those too that the input has finished by then.
  std::vector<EarlyWait> findEarlyWaitsAsWritten(std::span<const Instruction> items);

 private:
  static constexpr int kNever = -(1 << 28);
  static constexpr size_t kWaitKinds = 8;

  struct Placed {
    Cycles done;
    int slotAfter = kNever;
    int inPipe = kNever;
    std::array<int, 3> numbers{};  // in its completion, replay and source queues
  };
  struct Entry {
    Cycles done;  // and all before it
    uint32_t node;
    int trip;
  };
  struct Stream {
    std::vector<Entry> entries;
    Cycles earlier;        // when those from before the start are done
    uint8_t waitKind = 0;  // streams of one kind can share a wait instruction
    uint8_t capacity = 0;

    [[nodiscard]] Cycles doneAt(int number) const {
      return number < 0 ? earlier : entries[static_cast<size_t>(number)].done;
    }
  };
  struct LastWait {
    Cycles time{kNever, kNever};
    uint32_t node = kNone;
    int trip = 0;
  };
  /// All that placing a node changes, apart from the lists that it only adds to.
  struct State {
    Units units;
    IssueModel issue;
    EnumArray<Queue, QueueCount> counts{};
    EnumArray<Queue, int> atTripStart{};
    EnumArray<Model::Pipe, QueueCount> pipes{};
    std::array<LastWait, kWaitKinds> lastWaits{};
    BankNeed banks;
    int slots = 0;  // the clock of hazards: wait states, or VALU slots
    Cycles lastDone;
  };

  [[nodiscard]] size_t slotOf(uint32_t index, int trip) const {
    return static_cast<size_t>(trip) * model_.size() + index;
  }
  [[nodiscard]] int numberOf(const Promise& need, int trip) const;
  int join(Queue queue, Entry entry);
  void wait(uint32_t index, int trip);
  bool foldsIntoLastWait(const Promise& need, int number);
  void runPass(const Schedule& schedule, int pass);

  const Model& model_;
  Cycles slot_;
  bool countsWaitStates_;
  State state_;
  State saved_;
  EnumArray<Queue, Stream> streams_;
  std::vector<Placed> placed_;                    // by trip and node
  std::vector<EarlyWait>* earlyWaits_ = nullptr;  // set while they are looked for
  std::vector<EnumArray<Queue, int>> writtenFinished_;
};

}  // namespace asmopt
