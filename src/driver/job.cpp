// Parses an input and then checks it, compares it with another, or optimizes it. An optimized text is parsed
// again and validated against the input before it is offered for writing.
#include "driver/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/console.h"
#include "driver/depfile.h"
#include "driver/expected.h"
#include "driver/job_files.h"
#include "driver/object_files.h"
#include "driver/optimizer.h"
#include "driver/resolved_code.h"
#include "driver/validation.h"
#include "object/bundle.h"
#include "object/elf_file.h"
#include "report/plain_text.h"
#include "verify/validate/validator.h"

namespace asmopt {
namespace {

std::string displayName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

class Job {
 public:
  Job(const Plan& plan, const std::string& input, JobResult& result)
      : job_(plan, result.input, result),
        options_(plan.options),
        input_(input),
        files_(filesOfJob(plan.options, input)),
        result_(result),
        report_(result.report) {}

  void run(std::string text) {
    Program program = readInput(std::move(text), report_.file, object_);
    takeStock(program);
    if (options_.check)
      check(program);
    else if (!files_.reference.empty())
      compare(std::move(program));
    else
      optimize(std::move(program));
    if (!options_.rewrites() && result_.status == ExitStatus::Done) addDependencies();
    if (object_) object_->addAddresses(report_);
  }

 private:
  /// Disassembles a code object, and keeps it in `kept`.
  Program readInput(std::string bytes, const std::string& name, std::optional<ObjectInput>& kept) {
    if (object::isElf(bytes)) {
      kept.emplace(std::move(bytes), name, options_.parse);
      if (!options_.check) kept->requireFaithful();
      result_.timer.finished("disassemble");
      return readProgram(kept->text(), name);
    }
    // What a failed link or copy leaves would otherwise pass as assembly without a fault.
    const bool isEmpty = bytes.empty();
    Program program = readProgram(std::move(bytes), name);
    if (isNamedAsBinary(name) && std::ranges::none_of(program.items, &Instruction::isInstruction))
      throw InputError(isEmpty ? "this is no code object: the file is empty"
                               : "this is no code object, nor assembly with any code",
                       {{name}});
    return program;
  }

  /// Parses, and notes which other files that took.
  Program readProgram(std::string text, const std::string& name) {
    const auto note = [&](const std::vector<std::string>& files) {
      result_.includes.insert(result_.includes.end(), files.begin(), files.end());
    };
    try {
      Program program = job_.parse(std::move(text), name);
      note(filesNamedBy(program));
      result_.timer.finished("parse");
      return program;
    } catch (const InputError& error) {
      note(includesOfBadInput(name, error, options_.parse));
      throw;
    }
  }

  void takeStock(const Program& program) {
    report_.chip = chipName(program.target.chip);
    job_.timings = defaultTimings(program.target.chip);
    for (const TimingOverride& entry : options_.timings)
      (job_.timings.*entry.profile).*entry.field = entry.value;
    result_.remark = result_.selectionMiss = job_.selection.choose(program);
    result_.hasSelectedCode = result_.selectionMiss.empty();
    // Of many files, most will not have the kernel.
    if (!result_.hasSelectedCode && options_.inputs.size() == 1 && result_.input == input_)
      throw InputError(result_.selectionMiss, {{report_.file}});
    job_.builder.countInstructions(program);
    logInfo(fmt::format("{}: {} for {}", report_.file, counted(report_.instructions, "instruction"),
                        report_.chip));
  }

  void check(const Program& program) {
    report_.outcome = Outcome::Checked;
    job_.builder.setFindings(job_.findingsOf(program), true);
    if (options_.checkJoins) job_.builder.addRemarks(findDisagreeingJoins(program, job_.plan.policy));
    if (options_.report != ReportFormat::None) job_.builder.setLoops({job_.loopsOf(program)});
  }

  void compare(Program edited) {
    const std::string name = displayName(files_.reference);
    std::optional<ObjectInput> referenceObject;
    Program reference = readInput(readWholeFile(files_.reference), name, referenceObject);
    if (options_.report != ReportFormat::None)
      job_.builder.setLoops({job_.loopsOf(reference), job_.loopsOf(edited)});
    report_.findings = validateAnyChange(withExchangesExpanded(job_, std::move(reference)),
                                         withExchangesExpanded(job_, std::move(edited)), job_.plan.policy);
    result_.timer.finished("validate");
    report_.outcome = report_.findings.empty() ? Outcome::Equivalent : Outcome::NotEquivalent;
    if (!report_.findings.empty()) result_.status = ExitStatus::Found;
  }

  void optimize(Program input) {
    report_.outcome = Outcome::Optimized;
    const OutputForm form = formOfOutput(files_.output, object_ ? object_->form() : OutputForm::Text);
    const auto assembler = form == OutputForm::Text ? object::AssemblerSetup{}
                                                    : assemblerSetupFor(input, report_.file, options_.parse);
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
    addDependencies();
    if (keepsObject)
      text = object_->bytes();
    else if (form != OutputForm::Text)
      text = assemble(text, assembler, form);
    if (options_.assemblyGoesToStdout())
      result_.assembly = std::move(text);
    else if (!files_.output.empty())
      result_.files.push_back({files_.output, std::move(text)});
  }

  void noteLosses() {
    const std::string identity = fileIdentity(files_.output);
    result_.notice = object_->losses();
    if (result_.notice.empty() || (identity.empty() && !options_.assemblyGoesToStdout())) return;
    if (!identity.empty() && identity == fileIdentity(input_))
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

  void addDependencies() {
    if (files_.dependencies.empty()) return;
    std::vector<std::string> prerequisites;
    const auto add = [&](const std::string& file) {
      if (!file.empty() && file != "-" && std::ranges::find(prerequisites, file) == prerequisites.end())
        prerequisites.push_back(file);
    };
    add(input_);
    add(files_.reference);
    const size_t sources = prerequisites.size();
    std::ranges::for_each(result_.includes, add);
    add(options_.config);
    add(options_.profile);
    const std::string target =
        options_.dependencyTarget.empty() ? quoteTarget(files_.output) : options_.dependencyTarget;
    result_.files.push_back(
        {files_.dependencies,
         dependencyRule(target, prerequisites, options_.phonyDependencies ? sources : prerequisites.size())});
  }

  JobState job_;
  const Options& options_;
  const std::string& input_;
  const JobFiles files_;
  JobResult& result_;
  FileReport& report_;
  std::optional<ObjectInput> object_;
};

JobResult resultFor(const std::string& input) {
  JobResult result{.input = input};
  result.report.file = displayName(input);
  return result;
}

/// `name` differs from `input` for a code object inside of it.
JobResult runNamedJob(const Plan& plan, const std::string& input, const std::string& name,
                      std::optional<std::string> text) {
  JobResult result = resultFor(name);
  try {
    Job(plan, input, result).run(text ? std::move(*text) : readWholeFile(input));
  } catch (...) {
    result.failWithCurrentException();
  }
  return result;
}

JobResult skipObject(const Plan& plan, const std::string& name) {
  JobResult result = resultFor(name);
  result.report.outcome = Outcome::Checked;
  result.report.hasSkippedCode = true;
  if (plan.policy.sets("not-analysed", RuleLevel::Off)) return result;
  const bool isAnError = plan.policy.sets("not-analysed", RuleLevel::Error);
  const Finding finding{.severity = isAnError ? Severity::Error : Severity::Warning,
                        .rule = "not-analysed",
                        .where = {{name}},
                        .message = "not analysed: this is no code object for a supported chip",
                        .fingerprint = "not-analysed|another chip"};
  JobState(plan, name, result).builder.setFindings({finding}, plan.options.check);
  return result;
}

std::vector<JobResult> runEmbeddedJobs(const Plan& plan, const std::string& input, std::string_view bytes) {
  const Options& options = plan.options;
  std::vector<EmbeddedObject> objects = embeddedObjects(bytes, displayName(input), options.parse);
  const std::string output = filesOfJob(options, input).output;
  if (!options.equivalentTo.empty() || !options.expect.empty() ||
      (!output.empty() && !fileIdentity(output).empty()))
    throw InputError(
        "embedded code can be checked and reported on; to optimize it, build with rocm-asm-opt-launch");
  std::vector<JobResult> results;
  results.reserve(objects.size());
  for (EmbeddedObject& object : objects)
    results.push_back(object.isSupported ? runNamedJob(plan, input, object.name, std::move(object.bytes))
                                         : skipObject(plan, object.name));
  if (const auto missed = std::ranges::find_if(
          results, [](const JobResult& result) { return !result.selectionMiss.empty(); });
      options.inputs.size() == 1 && missed != results.end() &&
      std::ranges::none_of(results, &JobResult::hasSelectedCode))
    throw InputError(missed->selectionMiss);
  // The rule for make would say that the whole file has passed.
  if (std::ranges::any_of(results, [](const JobResult& result) { return result.status != ExitStatus::Done; }))
    for (JobResult& result : results)
      std::erase_if(result.files, [&](const FileText& file) { return file.path != options.rejectedFile; });
  return results;
}

}  // namespace

void JobResult::failWithCurrentException() {
  Finding finding{Severity::Error, "", {{report.file}}};
  status = ExitStatus::BadInput;
  try {
    throw;
  } catch (const InputError& error) {
    finding.where = error.where();
    finding.message = error.what();
  } catch (const std::bad_alloc&) {
    finding.message = "out of memory";
  } catch (const std::exception& error) {
    finding.message = fmt::format("internal error: {}", error.what());
    status = ExitStatus::Rejected;
  } catch (...) {
    finding.message = "internal error";
    status = ExitStatus::Rejected;
  }
  report = {report.file, report.chip, status == ExitStatus::Rejected ? Outcome::Rejected : Outcome::BadInput};
  report.internalError = status == ExitStatus::Rejected;
  report.findings.push_back(std::move(finding));
  remark.clear();
  notice.clear();
  assembly.clear();
  files.clear();
}

JobResult runJob(const Plan& plan, const std::string& input, std::optional<std::string> text) {
  return runNamedJob(plan, input, input, std::move(text));
}

std::vector<JobResult> runJobs(const Plan& plan, const std::string& input) {
  std::vector<JobResult> results;
  try {
    std::string bytes = readWholeFile(input);
    try {
      if (object::isContainer(bytes)) return runEmbeddedJobs(plan, input, bytes);
    } catch (const InputError& error) {
      throw InputError(error.what(), {{displayName(input)}});
    }
    results.push_back(runJob(plan, input, std::move(bytes)));
  } catch (...) {
    results.emplace_back(resultFor(input)).failWithCurrentException();
  }
  return results;
}

}  // namespace asmopt
