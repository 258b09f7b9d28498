// The work on one kernel. It only reads the job, so that kernels can run side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/pipeline/job_state.h"

namespace asmopt {

/// Checks the kernel, and changes nothing.
KernelReport checkKernel(const JobState& job, const Program& kernel, StepTimer& timer);

struct OptimizedKernel {
  Program result;
  /// What the printed result is to be validated against: the input, or else the code after the last change of
  /// operands, which has been validated step by step.
  Program validated;
  bool changedOperands = false;
  bool isSettled = true;
  std::vector<Finding> faults;  // of the first step that has any
  std::string trace;
  KernelReport report;
};

OptimizedKernel optimizeKernel(const JobState& job, Program kernel, const Pipeline& pipeline,
                               const TimingProfiles& timings, StepTimer& timer);

/// Validates `next`, which has the same places, against what has been validated so far.
std::vector<Finding> faultsOfStep(const JobState& job, const OptimizedKernel& kernel, const Program& next);

}  // namespace asmopt
