// The work on all inputs.
#pragma once

#include "driver/exit_status.h"
#include "driver/pipeline/plan.h"

namespace asmopt {

/// Trouble with one input is printed and does not stop the rest. Throws InputError for trouble with the
/// files that all share: the report, the baseline and the output folder.
ExitStatus runAll(const Plan& plan);

}  // namespace asmopt
