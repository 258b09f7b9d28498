// What becomes of the value that each load brings in, found backwards from where values end up. It is
// followed through arithmetic, spills and LDS, and ends at a matrix instruction. As in `Liveness`, a vector
// write hides the old value only from those who see no other lanes.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/cfg.h"

namespace asmopt {

enum LoadUse : uint8_t {
  kFeedsMatrix = 1,
  kIsStored = 2,  // to global memory
  kDecides = 4,   // a branch, a mask, an address, or a comparison whose outcome is stored
};

/// By position: bits of `LoadUse`. `execIsWhole` is from `wholeExecOf`.
std::vector<uint8_t> findLoadUses(const Program& program);

}  // namespace asmopt
