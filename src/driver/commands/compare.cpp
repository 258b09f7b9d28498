#include "driver/commands/compare.h"

#include "driver/commands/input.h"
#include "driver/pipeline/validation.h"
#include "verify/validate/validator.h"

namespace asmopt {

void compareWithReference(JobState& job, Program edited, const std::string& path) {
  FileReport& report = job.result.report;
  Program reference =
      readInput(job, readWholeFile(path), displayName(path), object::TableForm::Placeholder).program;
  if (job.plan.options.report != ReportFormat::None)
    job.builder.setLoops({job.loopsOf(reference), job.loopsOf(edited)});
  report.findings = validateAnyChange(withExchangesExpanded(job, std::move(reference)),
                                      withExchangesExpanded(job, std::move(edited)), job.plan.policy);
  job.result.timer.finished("validate");
  report.outcome = report.findings.empty() ? Outcome::Equivalent : Outcome::NotEquivalent;
  if (!report.findings.empty()) job.result.status = ExitStatus::Found;
}

}  // namespace asmopt
