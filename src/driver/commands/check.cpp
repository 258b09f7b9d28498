#include "driver/commands/check.h"

#include "driver/pipeline/optimized_file.h"

namespace asmopt {

void checkInput(JobState& job, Program input) {
  job.result.report.outcome = Outcome::Checked;
  const SplitFile split(std::move(input));
  std::vector<KernelReport> reports(split.kernels.size());
  job.forEachKernel(reports.size(), [&](size_t index, StepTimer& timer) {
    reports[index] = checkKernel(job, split.kernels[index], timer);
  });
  job.builder.setKernels(split.file, std::move(reports));
}

}  // namespace asmopt
