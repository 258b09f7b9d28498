// Follows one gap from its producer, block by block, with the real hardware state.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/hardware/hardware_state.h"

namespace asmopt {

class GapTrace {
 public:
  static constexpr int kGone = 1 << 20;

  /// All traces together take at most `stepsPerItem` steps for each item, so that checking stays linear.
  GapTrace(const Program& program, const Cfg& cfg, const RuleSet& rules, size_t stepsPerItem);

  [[nodiscard]] uint32_t blockOf(const Instruction& item) const {
    return cfg_.blockAt(program_.positionOf(item));
  }
  /// Whether the producer comes before the consumer in one block.
  [[nodiscard]] bool isStraight(const Gap& gap) const {
    return gap.producer < gap.consumer && blockOf(*gap.producer) == blockOf(*gap.consumer);
  }
  [[nodiscard]] bool isExhausted() const { return stepsLeft_ == 0; }

  /// The state at the end of the producer's block.
  HardwareState start(const Gap& gap);
  /// Advances over a block, and says whether the gap shows on the way.
  bool shows(const Gap& gap, uint32_t block, HardwareState& state);
  /// How far the producer has moved towards being done; `kGone` once it is.
  static int progress(const Gap& gap, const HardwareState& state);
  /// The blocks that may run next: successors, callees, and after a return the consumer's.
  [[nodiscard]] std::vector<uint32_t> onward(const Gap& gap, uint32_t block) const;
  /// The blocks from the producer's to the consumer's, on a path with the fewest blocks along which the gap
  /// really shows. One block if no edge is crossed; empty if the search gives up.
  std::vector<uint32_t> findPath(const Gap& gap);

 private:
  bool shows(const Gap& gap, std::span<const Instruction> items, HardwareState& state);

  const Program& program_;
  const Cfg& cfg_;
  const RuleSet& rules_;
  std::vector<Gap> found_;
  size_t stepsLeft_;
};

}  // namespace asmopt
