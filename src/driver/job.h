// The work on one input file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/exit_status.h"
#include "driver/files.h"
#include "driver/plan.h"
#include "driver/step_timer.h"
#include "report/report.h"

namespace asmopt {

/// A job prints and writes nothing itself: messages must come in the order of the inputs, and a file may be
/// written only if the run has no other use for it.
struct JobResult {
  std::string input;  // its name in a baseline
  FileReport report;
  ExitStatus status = ExitStatus::Done;
  std::string assembly;           // if it is for standard output
  bool changedRegisters = false;  // or blocks
  std::string rejected;           // the text that the validator refused
  std::string diff;
  std::string trace;          // from --print-after and its like
  std::string remark;         // for the end of the summary
  std::string notice;         // a warning about the output as a whole
  std::string selectionMiss;  // the pattern of --kernel or its like that matched nothing here
  bool hasSelectedCode = false;
  std::vector<Finding> forBaseline;
  std::vector<std::string> includes;  // the files that it read because the text names them
  std::vector<FileText> files;        // to be written, all or none
  StepTimer timer;

  /// Makes the exception that is being handled the job's only finding, and leaves it nothing to write.
  void failWithCurrentException();
};

/// Reads the file unless `text` is given. Does not throw: trouble becomes a finding and a status.
JobResult runJob(const Plan& plan, const std::string& input, std::optional<std::string> text = {});

/// One job for the file, or one for each code object of a bundle or a host binary. Does not throw.
std::vector<JobResult> runJobs(const Plan& plan, const std::string& input);

}  // namespace asmopt
