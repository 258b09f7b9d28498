// Findings in one program. The gap finder says what is missing; this decides which of that is an error,
// groups it by cause, and adds the checks of what the code computes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/finding.h"
#include "analysis/hardware/gaps.h"
#include "analysis/hardware/policy.h"
#include "ir/program.h"

namespace asmopt {

enum class Detail : uint8_t {
  Full,
  RuleOnly,  // for gaps that will only be counted: wording and placing them costs more than finding them
};

/// The program's missing waits and nops, grouped by cause, its other faults, and its skipped code. In text
/// order. Findings that an `allow=` annotation accepts are left out.
std::vector<Finding> checkProgram(const Program& program, const Policy& policy, Detail detail = Detail::Full);

/// The last of those alone, with one finding for each reason.
std::vector<Finding> findSkippedCode(const Program& program, const Policy& policy);

/// Remarks on the labels at which the paths that meet have different operations in flight.
std::vector<Finding> findDisagreeingJoins(const Program& program, const Policy& policy);

}  // namespace asmopt
