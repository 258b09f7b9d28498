// --equivalent-to: validates the user's own edit.
#pragma once

#include "driver/pipeline/job_state.h"

namespace asmopt {

/// Throws InputError if the file `path` cannot be read.
void compareWithReference(JobState& job, Program edited, const std::string& path);

}  // namespace asmopt
