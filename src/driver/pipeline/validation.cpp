// Steps that only move code are compared by place, which can say more, and the others by value.
#include "driver/pipeline/validation.h"

#include <fmt/core.h>

#include "verify/validate/validator.h"

namespace asmopt {

Program withExchangesExpanded(const JobState& job, Program program) {
  if (program.exchanges.empty()) return program;
  PassContext context = job.newContext();
  Editor editor(program);
  kExchangePass.run(editor, defaultStep(kExchangePass).options, context);
  return program;
}

std::vector<Finding> faultsOfResult(JobState& job, Program input, const Waypoints& waypoints,
                                    const std::string& text) {
  Policy policy = job.plan.policy;
  // The validator sees no selection, so it would take a gap outside of it for one that we missed.
  const bool repairsAll = job.selection.choosesAll();
  const Repairs repairs{.waits = repairsAll && job.runs(kInsertWaitsPass),
                        .nops = repairsAll && job.runs(kInsertNopsPass)};
  const std::vector<std::string>& texts = waypoints.texts();
  Program before = withExchangesExpanded(job, std::move(input));
  for (size_t step = 0; step <= texts.size(); ++step) {
    Program after;
    try {
      after = withExchangesExpanded(
          job, job.parse(step < texts.size() ? texts[step] : text, job.result.report.file));
    } catch (const InputError& error) {
      return {
          {Severity::Error, "", error.where(), fmt::format("the result does not parse: {}", error.what())}};
    }
    job.result.timer.finished("parse result");
    std::vector<Finding> faults =
        step % 2 == 0 ? validate(before, after, policy, repairs)
                      : validateValues(before, after, policy, job.plan.options.wavesPerSimd == 0);
    job.result.timer.finished("validate");
    if (!faults.empty()) return faults;
    before = std::move(after);
    if (policy.keptNops == KeptNops::Unexplained) policy.keptNops = KeptNops::Noted;
  }
  return {};
}

}  // namespace asmopt
