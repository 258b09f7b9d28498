// Fills in the report on one input as its job goes along.
#pragma once

#include <string>
#include <vector>

#include "driver/pipeline/job_result.h"
#include "driver/pipeline/plan.h"
#include "driver/pipeline/selection.h"

namespace asmopt {

/// Whether the finding is a missing wait or nop, not skipped code.
bool isGap(const Finding& finding);

/// The estimates of the same loops at each stage. One that was not made is empty.
struct LoopStages {
  std::vector<LoopEstimate> before;
  std::vector<LoopEstimate> after;
  std::vector<LoopEstimate> asWritten;  // if `before` has repairs
};

class ReportBuilder {
 public:
  ReportBuilder(const Plan& plan, const std::string& input, const Selection& selection, JobResult& result)
      : plan_(plan), input_(input), selection_(selection), result_(result), report_(result.report) {}

  void countInstructions(const Program& program);
  /// Reports the findings that the baseline does not know, and sets the exit status by them.
  void setFindings(std::vector<Finding> findings, bool errorsFail);
  /// The gaps of the input that are not among those `left` count as repaired.
  void setRepaired(std::vector<Finding> ofInput, const std::vector<Finding>& left);
  void addRemarks(std::vector<Finding> remarks);
  void setLoops(LoopStages loops);
  /// Replaces all else by the validator's reasons for refusing the result.
  void setRejected(std::vector<Finding> faults);

 private:
  const Plan& plan_;
  const std::string& input_;
  const Selection& selection_;
  JobResult& result_;
  FileReport& report_;
};

}  // namespace asmopt
