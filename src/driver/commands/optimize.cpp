// The optimized text is parsed again and validated against the input before it is offered for writing.
#include "driver/commands/optimize.h"

#include <fmt/core.h>

#include "driver/commands/dependencies.h"
#include "driver/commands/expect/expected.h"
#include "driver/commands/expect/resolved_code.h"
#include "driver/commands/optimize_program.h"
#include "driver/pipeline/validation.h"

namespace asmopt {
namespace {

class OptimizeCommand {
 public:
  OptimizeCommand(JobState& job, const std::optional<ObjectInput>& object, const JobFiles& files)
      : job_(job),
        options_(job.plan.options),
        object_(object),
        files_(files),
        result_(job.result),
        report_(job.result.report) {}

  void run(Program input) {
    report_.outcome = Outcome::Optimized;
    const OutputForm form = formOfOutput(files_.output, object_ ? object_->form() : OutputForm::Text);
    auto assembler = form == OutputForm::Text ? object::AssemblerSetup{}
                                              : assemblerSetupFor(input, report_.file, options_.parse);
    if (object_) assembler.tables = object_->tables();
    std::string text = optimizeProgram(job_, input);
    result_.changedRegisters = !job_.waypoints.texts().empty();
    const bool usesOutside = readsFromOutside(input, options_.parse);
    const bool needsRecord = !files_.expected.empty() && (usesOutside || testsForSymbols(input));
    report_.textChanged = text != textOf(input);
    if (!report_.textChanged) {
      report_.changes = {};
    } else if (std::vector<Finding> faults = faultsOfResult(job_, std::move(input), job_.waypoints, text);
               !faults.empty()) {
      job_.builder.setRejected(std::move(faults));
      if (!options_.rejectedFile.empty()) result_.files.push_back({options_.rejectedFile, text});
      result_.rejected = std::move(text);
      return;
    }

    if (!files_.expected.empty() && result_.status == ExitStatus::Done) {
      const auto code = [&] { return resolvedCode(job_.parse(text, report_.file), options_.parse); };
      expect({report_.file, text, usesOutside, needsRecord, code});
    }
    const bool keepsObject = object_ && form == object_->form() && !report_.textChanged;
    if (object_ && !keepsObject && result_.status == ExitStatus::Done) noteLosses();
    // An output left by a failed run would look up to date to make.
    if (result_.status != ExitStatus::Done) {
      if (result_.diff.empty()) result_.remark = "nothing written, because of --werror";
      return;
    }
    addDependencies(job_, files_);
    if (keepsObject)
      text = object_->bytes();
    else if (form != OutputForm::Text)
      text = assemble(text, assembler, form);
    if (options_.assemblyGoesToStdout())
      result_.assembly = std::move(text);
    else if (!files_.output.empty())
      result_.files.push_back({files_.output, std::move(text)});
  }

 private:
  void noteLosses() {
    const std::string identity = fileIdentity(files_.output);
    result_.notice = object_->losses();
    if (result_.notice.empty() || (identity.empty() && !options_.assemblyGoesToStdout())) return;
    if (!identity.empty() && identity == fileIdentity(files_.input))
      throw InputError(
          result_.notice + "; the result would replace the only copy, so write it to another file",
          {{report_.file}});
    if (options_.werror) result_.status = ExitStatus::Found;
  }

  std::string assemble(const std::string& text, const object::AssemblerSetup& assembler, OutputForm form) {
    try {
      std::string bytes = object::assemble(text, assembler, form == OutputForm::Shared);
      result_.timer.finished("assemble");
      return bytes;
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot make '{}': {}", files_.output, error.what()), {{report_.file}});
    }
  }

  void expect(const ResultToCompare& actual) {
    Comparison comparison = compareWithExpected(job_.plan, files_.expected, actual);
    if (comparison.newText) result_.files.push_back({files_.expected, std::move(*comparison.newText)});
    if (!comparison.diff.empty()) result_.status = ExitStatus::Found;
    result_.remark = std::move(comparison.remark);
    result_.diff = std::move(comparison.diff);
  }

  JobState& job_;
  const Options& options_;
  const std::optional<ObjectInput>& object_;
  const JobFiles& files_;
  JobResult& result_;
  FileReport& report_;
};

}  // namespace

void optimizeInput(JobState& job, Program input, const std::optional<ObjectInput>& object,
                   const JobFiles& files) {
  OptimizeCommand(job, object, files).run(std::move(input));
}

}  // namespace asmopt
