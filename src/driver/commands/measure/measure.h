#pragma once

#include "driver/pipeline/optimized_file.h"

namespace asmopt {

/// The candidate for which the command of --measure gives the shortest time. Throws InputError if it gives a
/// time for none.
OptimizedFile fastestByMeasuring(JobState& job, const SplitFile& input);

}  // namespace asmopt
