// The default command: an optimized and validated form of the input.
#pragma once

#include "driver/commands/object_files.h"
#include "driver/options/job_files.h"
#include "driver/pipeline/job_state.h"

namespace asmopt {

/// `object` is what `input` is the disassembly of, if anything. Throws InputError.
void optimizeInput(JobState& job, Program input, const std::optional<ObjectInput>& object,
                   const JobFiles& files);

}  // namespace asmopt
