// How many waves of a kernel share a SIMD. Registers limit the waves of one SIMD and LDS the workgroups of a
// compute unit, and a workgroup fits whole or not at all. Dynamic LDS is known only from --lds-size.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace asmopt {

struct Occupancy {
  int wavesPerSimd = 1;
  /// `vgprs`, `sgprs`, `lds`, `wave slots`, or `unknown` if the file does not give the kernel's registers.
  std::string_view limitedBy = "unknown";
  int wavesInStep = 1;  // of those, how many are of one workgroup and so meet at its barriers
  int workgroupsPerCu = 1;
  uint32_t vgprs = 0;  // with the AGPRs, where the file is unified
  uint32_t sgprs = 0;
  uint32_t ldsBytes = 0;
  uint32_t workgroupSize = 0;  // threads
};

/// `kernel` may be null.
Occupancy occupancyOf(const Program& program, const Kernel* kernel);

struct LaunchFit {
  int waves = 0;       // of one workgroup
  int workgroups = 0;  // on a compute unit; 0 if the launch fails
};

/// One for each size of workgroup that the metadata and the command line allow, the smallest first.
/// `occupancyOf` guesses which is meant, and so serves only estimates.
std::vector<LaunchFit> launchesOf(const Program& program, const Kernel& kernel);

}  // namespace asmopt
