// The work on all inputs.
#pragma once

#include "driver/exit_status.h"
#include "driver/pipeline/plan.h"

namespace asmopt {

/// Trouble with one input is printed and does not stop the rest. Throws InputError for trouble with the
/// files that all share: the report, the baseline and the output folder.
ExitStatus runAll(const Plan& plan);

/// The same, and a crash on one input does not stop the rest either. It may return in two processes, so the
/// caller must then only exit.
ExitStatus runAllGuarded(const Plan& plan);

}  // namespace asmopt
