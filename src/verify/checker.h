#pragma once

#include <string>
#include <vector>

#include "analysis/finding.h"
#include "analysis/policy.h"
#include "ir/program.h"

namespace asmopt {

/// The program's missing waits and nops, grouped by cause, and its skipped code. In text order.
/// Findings that an `allow=` annotation accepts are left out.
std::vector<Finding> checkProgram(const Program& program, const Policy& policy);

/// Remarks on the labels at which the paths that meet have different operations in flight.
std::vector<Finding> findDisagreeingJoins(const Program& program, const Policy& policy);

}  // namespace asmopt
