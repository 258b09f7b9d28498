// -MD: the rule that tells make which files a job has read.
#pragma once

#include "driver/options/job_files.h"
#include "driver/pipeline/job_state.h"

namespace asmopt {

/// Adds the file to those of the result, if the options ask for one.
void addDependencies(JobState& job, const JobFiles& files);

}  // namespace asmopt
