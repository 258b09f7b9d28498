// The hardware state of a program as it is written, and its gaps. The checker, the passes and the validator
// all start from this, so it is solved once for each revision. After an edit, a block that is the same and
// is entered in the same state is not walked again.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/hardware/hardware_flow.h"

namespace asmopt {

class HardwareSolution {
 public:
  /// `earlier` may be of another revision or copy of the program, or null.
  HardwareSolution(const Program& program, const Policy& policy, const HardwareSolution* earlier = nullptr);
  HardwareSolution(const HardwareSolution&) = delete;
  HardwareSolution& operator=(const HardwareSolution&) = delete;

  RuleSet rules;
  BlockStates states;
  /// In text order. Nothing is assumed to be repaired, so one missing wait shows at each use.
  std::vector<Gap> gaps;

 private:
  friend const HardwareSolution& hardwareOf(const Program& program, const Policy& policy);
  class Reuse;

  /// The last walk through a block.
  struct Walk {
    uint32_t begin = 0;
    uint32_t end = 0;
    std::optional<HardwareState> exit;  // kept only if the block is long
    std::vector<Gap> gaps;
  };

  uintptr_t items_;                                      // where they were; they may be gone
  std::vector<std::pair<uint32_t, uint64_t>> contents_;  // by position: the id, and a hash of what it says
  std::vector<Walk> walks_;
};

/// For the program at its revision. It points into `program.items`.
const HardwareSolution& hardwareOf(const Program& program, const Policy& policy);

}  // namespace asmopt
