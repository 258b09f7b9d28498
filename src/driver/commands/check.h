// --check: the findings in a program as it stands.
#pragma once

#include "driver/pipeline/job_state.h"

namespace asmopt {

void checkInput(JobState& job, Program input);

}  // namespace asmopt
