// Runs a pipeline on all kernels of a file, prints the result, and holds that against the input.
#pragma once

#include <string>
#include <vector>

#include "driver/pipeline/kernel_job.h"

namespace asmopt {

/// A file as it was read, cut into kernels.
struct SplitFile {
  /// With `whole`, they all stay in one.
  explicit SplitFile(Program input, bool whole = false);

  Program file;  // without its items
  std::vector<Program> kernels;
};

struct OptimizedFile {
  std::vector<OptimizedKernel> kernels;
  std::string text;  // not yet validated
};

OptimizedFile optimizeFile(JobState& job, const Program& file, std::vector<Program> kernels,
                           const Pipeline& pipeline, const TimingProfiles& timings);

/// Parses the text again, and returns the faults of the first kernel that has any.
std::vector<Finding> faultsOfResult(JobState& job, const OptimizedFile& optimized);

}  // namespace asmopt
