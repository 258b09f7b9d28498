#pragma once

#include <vector>

#include "analysis/finding.h"
#include "analysis/policy.h"
#include "ir/program.h"

namespace asmopt {

/// Why `after` is not a safe replacement for `before`; empty if it is. Both come straight from the parser.
/// Each finding is placed in `after`, and its cause names the matching line of `before`.
std::vector<Finding> validate(const Program& before, const Program& after, const Policy& policy);

}  // namespace asmopt
