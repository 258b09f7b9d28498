#pragma once

#include <cstdint>
#include <vector>

#include "analysis/flow/loops.h"
#include "analysis/hardware/hardware_state.h"

namespace asmopt {

/// Finds the gaps that a new order would open in the code after its region, where padding that code is
/// wrong or impossible: it may be a loop, which would pay on every trip, or be pinned.
class ExitGuard {
 public:
  /// `loop` is the one that the region lies in, or null. `writtenExit` is the state after the region as
  /// written, given if the function has pinned code. Without `programHasPinned`, it looks less far.
  ExitGuard(const Program& program, const Cfg& cfg, uint32_t block, std::span<const Instruction> region,
            const Loop* loop, const HardwareState* writtenExit, bool programHasPinned = true)
      : program_(program),
        cfg_(cfg),
        block_(block),
        region_(region),
        loop_(loop),
        writtenExit_(writtenExit),
        programHasPinned_(programHasPinned) {}

  /// `state` holds before `end`, the region's last node.
  void findGaps(const HardwareState& state, const Instruction& end, std::vector<Gap>& out) const;

  /// How many blocks ahead it looks.
  static constexpr int kDepth = 3;
  /// How many of the items that follow a region it can look at.
  static size_t itemsInReach(std::span<const Instruction> items, Target target);

 private:
  void walk(HardwareState state, uint32_t block, uint32_t position, int instructionsLeft, int depth,
            bool leftLoop, std::vector<Gap>& out) const;
  void requireSourcesNoYounger(const HardwareState& exit, const Instruction& end,
                               std::vector<Gap>& out) const;

  const Program& program_;
  const Cfg& cfg_;
  uint32_t block_;
  std::span<const Instruction> region_;
  const Loop* loop_;
  const HardwareState* writtenExit_;
  bool programHasPinned_;
};

}  // namespace asmopt
