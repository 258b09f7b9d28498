// What the steps of one job share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "driver/pipeline/report_builder.h"
#include "driver/pipeline/selection.h"
#include "driver/pipeline/waypoints.h"
#include "parsers/instruction/instruction_cache.h"
#include "verify/check/checker.h"

namespace asmopt {

struct JobState {
  JobState(const Plan& shared, const std::string& input, JobResult& outcome)
      : plan(shared),
        result(outcome),
        selection(shared.options),
        builder(shared, input, selection, outcome) {}

  [[nodiscard]] bool runs(const Pass& pass) const {
    return std::ranges::any_of(plan.pipeline, [&](const Step& step) { return step.pass->name == pass.name; });
  }

  Program parse(std::string text, const std::string& name) {
    return parseProgram(std::move(text), name, plan.options.parse, instructions);
  }

  /// What the passes of one run start with.
  [[nodiscard]] PassContext newContext() const {
    return {.policy = plan.policy, .timings = timings, .wavesPerSimd = plan.options.wavesPerSimd};
  }

  /// In the selected code.
  std::vector<Finding> findingsOf(const Program& program) {
    std::vector<Finding> findings = checkProgram(program, plan.policy);
    selection.dropFindingsOutside(findings);
    result.timer.finished("check");
    return findings;
  }

  /// Matches the file of --profile to the program, and takes the latencies that it implies. Only the first
  /// call does anything, and it must be for the input.
  void useProfile(const Program& input);

  std::vector<LoopEstimate> loopsOf(const Program& program, bool mayHaveTimeline = true) {
    useProfile(program);
    std::vector<LoopEstimate> loops = estimateLoops(
        program, timings, mayHaveTimeline && plan.options.report == ReportFormat::Html, samples);
    result.timer.finished("estimate");
    return loops;
  }

  const Plan& plan;
  JobResult& result;
  Selection selection;
  ReportBuilder builder;
  TimingProfiles timings;
  Samples samples;
  Waypoints waypoints;
  InstructionCache instructions;
};

}  // namespace asmopt
