// Runs the passes on one program and prints the result.
#pragma once

#include <string>

#include "driver/pipeline/job_state.h"

namespace asmopt {

/// The text after the passes, not yet validated. Fills in all of the report that needs their result.
std::string optimizeProgram(JobState& job, const Program& input);

}  // namespace asmopt
