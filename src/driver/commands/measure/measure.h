#pragma once

#include "driver/pipeline/job_state.h"

namespace asmopt {

/// The candidate for which the command of --measure gives the shortest time. `usual` is what the pipeline
/// made of `input`. Throws InputError if the command gives a time for none.
Program fastestByMeasuring(JobState& job, const Program& input, const Program& usual);

}  // namespace asmopt
