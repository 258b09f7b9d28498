#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/hardware/counter_state.h"
#include "analysis/hardware/hazard_state.h"
#include "analysis/hardware/sequence_state.h"

namespace asmopt {

/// Which rules a walk follows. Leaving some out only saves time.
enum class Scope : uint8_t { Counters, Hazards, All };

/// Answers "what would this instruction need here?" and advances past it. A plain value with a monotone
/// join; it points to the instructions it has passed, which must stay where they are.
class HardwareState {
 public:
  HardwareState(const RuleSet& rules, const Block& entry, Scope scope = Scope::All)
      : counters_(rules, entry), hazards_(rules), sequence_(rules, entry), scope_(scope) {}

  /// Appends what `next` lacks here.
  void findGaps(const Instruction& next, const Footprint& footprint, std::vector<Gap>& out) const {
    if (scope_ != Scope::Hazards) counters_.findGaps(next, footprint, out);
    if (scope_ == Scope::Counters || waitStatesOf(next) == 0) return;
    hazards_.findGaps(next, footprint, out);
    sequence_.findGaps(next, out);
  }

  void advance(const Instruction& next, const Footprint& footprint) {
    if (scope_ != Scope::Hazards) counters_.advance(next, footprint);
    if (scope_ == Scope::Counters) return;
    hazards_.advance(next, footprint);
    sequence_.advance(next, footprint);
  }
  void advance(const Instruction& next) { advance(next, Footprint(next)); }

  bool join(const HardwareState& other) {
    const bool counters = counters_.join(other.counters_);
    const bool hazards = hazards_.join(other.hazards_);
    return sequence_.join(other.sequence_) || counters || hazards;
  }

  bool operator==(const HardwareState&) const = default;

  /// The same state, for a walk that follows only some rules from here on.
  [[nodiscard]] HardwareState within(Scope scope) const {
    HardwareState copy = *this;
    copy.scope_ = scope;
    return copy;
  }

  /// For another revision of the program. `follow` is given each pointer to an instruction, to change.
  template <typename Follower>
  void moveTo(const RuleSet& rules, const Follower& follow) {
    counters_.moveTo(rules, follow);
    hazards_.moveTo(rules, follow);
    sequence_.moveTo(rules, follow);
  }

  void enterSubroutine() {
    counters_.enterSubroutine();
    hazards_.enterSubroutine();
  }
  /// Continues after a call with known targets.
  void resume(const HardwareState& atReturn) {
    counters_.resume(atReturn.counters_);
    hazards_.resume(atReturn.hazards_);
    sequence_ = atReturn.sequence_;
  }

  /// False if no instruction among `items` can still ask for a nop, or for a wait on a source.
  [[nodiscard]] bool hazardsFrom(std::span<const Instruction> items) const {
    const auto among = [items](const Instruction* item) {
      return item >= items.data() && item < items.data() + items.size();
    };
    bool found = inMemoryRun();
    hazards_.forEachRecent([&](const Instruction& producer, int /*distance*/) { found |= among(&producer); });
    return found || std::ranges::any_of(counters_.pending(), [&](const Pending& op) {
             return op.queue > Queue::Tensor && among(op.producer);
           });
  }
  [[nodiscard]] bool inMemoryRun() const { return sequence_.inMemoryRun(); }
  [[nodiscard]] const CounterState& counters() const { return counters_; }
  [[nodiscard]] CounterState& counters() { return counters_; }
  [[nodiscard]] const HazardState& hazards() const { return hazards_; }

 private:
  CounterState counters_;
  HazardState hazards_;
  SequenceState sequence_;
  Scope scope_;
};

}  // namespace asmopt
