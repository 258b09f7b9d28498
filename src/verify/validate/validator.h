#pragma once

#include <vector>

#include "analysis/finding.h"
#include "analysis/hardware/policy.h"
#include "ir/program.h"

namespace asmopt {

/// The kinds of gap that a run set out to repair. One of these that is left fails validation even though
/// the input had it too. Has no effect under --no-repair.
struct Repairs {
  bool waits = false;  // insert-waits ran
  bool nops = false;   // insert-nops ran
};

/// Why `result` is not a safe replacement for `original`; empty if it is. Both come straight from the parser.
/// Each finding is placed in `result`, and its cause names the matching line of `original`.
std::vector<Finding> validate(const Program& original, const Program& result, const Policy& policy,
                              Repairs repairs = {});

/// The same for a result with other registers, copies, blocks or trips. It compares what the two compute.
/// With `keepsOccupancy`, no fewer workgroups may fit a compute unit.
std::vector<Finding> validateValues(const Program& original, const Program& result, const Policy& policy,
                                    bool keepsOccupancy);

/// Tries `validate`, and `validateValues` if the two do not have the same instructions on the same registers.
std::vector<Finding> validateAnyChange(const Program& original, const Program& result, const Policy& policy);

}  // namespace asmopt
