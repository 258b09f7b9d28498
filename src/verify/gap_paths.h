#pragma once

#include <cstdint>
#include <vector>

#include "analysis/hardware_flow.h"

namespace asmopt {

/// Finds a path along which a gap really shows.
class GapPaths {
 public:
  GapPaths(const Program& program, const Cfg& cfg, const Policy& policy);

  /// The blocks from the producer's to the consumer's, on a path with the fewest blocks. One block if no
  /// edge is crossed; empty if the search gives up.
  std::vector<uint32_t> find(const Gap& gap);

 private:
  /// Advances over `items`, and says whether the gap shows on the way.
  bool shows(const Gap& gap, std::span<const Instruction> items, HardwareState& state);

  const Program& program_;
  const Cfg& cfg_;
  RuleSet rules_;
  std::vector<Gap> found_;
  size_t stepsLeft_;
};

}  // namespace asmopt
