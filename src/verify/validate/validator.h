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

/// What is asked of a result beyond computing the same.
struct Demands {
  /// Each block has the same work on the same registers, and no arithmetic crosses a fence.
  bool samePlaces = true;
  Repairs repairs;
  bool keepsOccupancy = false;  // no fewer workgroups fit a compute unit
};

/// Why `result` is not a safe replacement for `original`; empty if it is. Each finding is placed in `result`,
/// and its cause names the matching line of `original`.
std::vector<Finding> validate(const Program& original, const Program& result, const Policy& policy,
                              Demands demands = {});

/// For a change by hand. It demands the same places if the two have them.
std::vector<Finding> validateAnyChange(const Program& original, const Program& result, const Policy& policy);

}  // namespace asmopt
