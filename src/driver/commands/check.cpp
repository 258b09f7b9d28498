#include "driver/commands/check.h"

namespace asmopt {

void checkInput(JobState& job, const Program& program) {
  job.result.report.outcome = Outcome::Checked;
  job.builder.setFindings(job.findingsOf(program), true);
  if (job.plan.options.checkJoins) job.builder.addRemarks(findDisagreeingJoins(program, job.plan.policy));
  if (job.plan.options.report != ReportFormat::None) job.builder.setLoops({job.loopsOf(program)});
}

}  // namespace asmopt
