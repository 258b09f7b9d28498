// The passes work on a copy. The input's gaps are found once, before they start, and the loops are estimated
// as written, as repaired and as scheduled, so that the report can tell what each stage did.
#include "driver/commands/optimize_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "driver/commands/measure/measure.h"
#include "driver/console.h"
#include "driver/pipeline/changes.h"
#include "report/plain_text.h"

namespace asmopt {
namespace {

class Optimizer {
 public:
  explicit Optimizer(JobState& job) : job_(job), options_(job.plan.options), report_(job.result.report) {}

  std::string run(const Program& input) {
    const bool hasPasses = !job_.plan.pipeline.empty();
    const bool hasReport = options_.report != ReportFormat::None;
    const bool wantsLoops = hasReport || (hasPasses && !options_.quiet);
    job_.useProfile(input);
    PassContext context = job_.newContext();
    context.wantRemarks = options_.remarks;
    Program copy;
    Survey survey;
    if (hasPasses) {
      copy = input;
      job_.selection.pinTheRest(Editor(copy));
      survey = prepare(copy, context);
    } else if (hasReport || options_.werror) {
      survey.findings = job_.findingsOf(input);
    }
    const bool hasGaps = std::ranges::any_of(survey.findings, isGap);
    bool changed = hasPasses && runPasses(copy, context, wantsLoops && hasGaps && job_.plan.policy.repair);
    if (!options_.measure.empty()) {
      copy = fastestByMeasuring(job_, input, copy);
      changed = true;
    }
    const Program& result = hasPasses ? copy : input;

    if (changed) report_.changes = countChanges(input, result);
    setRepairsAndFindings(std::move(survey), result, changed);
    job_.builder.addRemarks(std::move(context.remarks));
    if (wantsLoops) {
      if (!report_.beforeHasRepairs) loops_ = {job_.loopsOf(input)};
      loops_.after = changed ? job_.loopsOf(result) : loops_.before;
      job_.builder.setLoops(std::move(loops_));
    }
    std::string text = printAssembly(result, options_.print);
    job_.result.timer.finished("print");
    return text;
  }

 private:
  void dumpIfAsked(const std::vector<std::string>& names, std::string_view when, const Pass& pass, int round,
                   const Program& program) {
    if (std::ranges::none_of(names,
                             [&](const std::string& name) { return name == "all" || name == pass.name; }))
      return;
    job_.result.trace += fmt::format("// *** {} {} {}, round {} ***\n{}", printable(report_.file), when,
                                     pass.name, round, printAssembly(program, options_.print));
    if (!job_.result.trace.ends_with('\n')) job_.result.trace += '\n';
    job_.result.timer.finished("print");
  }

  /// The input's findings, before any pass has run.
  struct Survey {
    std::vector<Finding> findings;
    bool repairsAll = false;  // the passes will close all the gaps
    Detail detail = Detail::Full;
  };

  /// One search for gaps serves the report and the passes.
  Survey prepare(const Program& program, PassContext& context) {
    const std::vector<Gap> gaps = findGaps(program, job_.plan.policy);
    prepareContext(program, gaps, context);
    const auto staysOpen = [](const Gap& gap) {
      return gap.remedy == Remedy::None || gap.consumer->pinned || gap.consumer->glued ||
             !gap.consumer->isInstruction();
    };
    Survey survey{.repairsAll = job_.plan.policy.repair && job_.runs(kInsertWaitsPass) &&
                                job_.runs(kInsertNopsPass) && std::ranges::none_of(gaps, staysOpen)};
    const bool listsRepairs = options_.verbosity > 0 || options_.report != ReportFormat::None;
    if (survey.repairsAll && !listsRepairs && job_.selection.choosesAll()) survey.detail = Detail::RuleOnly;
    survey.findings = checkProgram(program, gaps, job_.plan.policy, survey.detail);
    job_.selection.dropFindingsOutside(survey.findings);
    job_.result.timer.finished("check");
    return survey;
  }

  /// Reports which of the input's gaps the passes have closed, and which are left in `result`.
  void setRepairsAndFindings(Survey survey, const Program& result, bool changed) {
    if (std::ranges::none_of(survey.findings, isGap))
      return job_.builder.setFindings(std::move(survey.findings), false);
    if (!changed || !job_.plan.policy.repair)
      return job_.builder.setFindings(
          survey.detail == Detail::Full ? std::move(survey.findings) : job_.findingsOf(result), false);
    std::vector<Finding> left;
    if (survey.repairsAll)
      std::ranges::remove_copy_if(survey.findings, std::back_inserter(left), isGap);
    else
      left = job_.findingsOf(result);
    job_.builder.setRepaired(std::move(survey.findings), left);
    job_.builder.setFindings(std::move(left), false);
  }

  /// Returns whether any pass changed the program.
  bool runPasses(Program& program, PassContext& context, bool estimateRepaired) {
    bool changed = false;
    bool sawAsWritten = false;
    const auto before = [&](const Pass& pass, int round) {
      // What `.exchange` stands for is part of the code as written.
      if (estimateRepaired && &pass != &kExchangePass && !std::exchange(sawAsWritten, true))
        loops_.asWritten = job_.loopsOf(program, false);
      if (estimateRepaired && changed && isScheduler(pass)) {
        loops_.before = job_.loopsOf(program);
        report_.beforeHasRepairs = true;
      }
      estimateRepaired = estimateRepaired && !isScheduler(pass);
      job_.waypoints.beforePass(pass, program);
      dumpIfAsked(options_.printBefore, "before", pass, round, program);
    };
    const auto after = [&](const Pass& pass, int round, bool passChanged) {
      job_.result.timer.finished(pass.name);
      requireWithinLimits(program);
      changed = changed || passChanged;
      job_.waypoints.afterPass(pass, passChanged, program, options_.print);
      logTrace(fmt::format("{}: round {}: {} {}", report_.file, round, pass.name,
                           passChanged ? "changed the program" : "changed nothing"));
      dumpIfAsked(options_.printAfter, "after", pass, round, program);
    };
    if (options_.inputs.size() == 1) context.progress = showProgress;
    if (!runPipeline(job_.plan.pipeline, Editor(program), context, {before, after}))
      job_.result.remark = fmt::format("still improving after {} rounds", kMostRounds);
    return changed;
  }

  JobState& job_;
  const Options& options_;
  FileReport& report_;
  LoopStages loops_;
};

}  // namespace

std::string optimizeProgram(JobState& job, const Program& input) { return Optimizer(job).run(input); }

}  // namespace asmopt
