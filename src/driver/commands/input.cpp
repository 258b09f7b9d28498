#include "driver/commands/input.h"

#include <algorithm>

#include "driver/options/job_files.h"
#include "object/elf_file.h"

namespace asmopt {
namespace {

/// Parses, and notes which other files that took.
Program readProgram(JobState& job, std::string text, const std::string& name) {
  const auto note = [&](const std::vector<std::string>& files) {
    job.result.includes.insert(job.result.includes.end(), files.begin(), files.end());
  };
  try {
    Program program = job.parse(std::move(text), name);
    note(filesNamedBy(program));
    job.result.timer.finished("parse");
    return program;
  } catch (const InputError& error) {
    note(includesOfBadInput(name, error, job.plan.options.parse));
    throw;
  }
}

}  // namespace

std::string displayName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

Input readInput(JobState& job, std::string bytes, const std::string& name, object::TableForm tableForm) {
  if (object::isElf(bytes)) {
    ObjectInput object(std::move(bytes), name, job.plan.options.parse, tableForm);
    if (!job.plan.options.check) object.requireFaithful();
    job.result.timer.finished("disassemble");
    return {readProgram(job, object.text(), name), std::move(object)};
  }
  // What a failed link or copy leaves would otherwise pass as assembly without a fault.
  const bool isEmpty = bytes.empty();
  Program program = readProgram(job, std::move(bytes), name);
  if (isNamedAsBinary(name) && std::ranges::none_of(program.items, &Instruction::isInstruction))
    throw InputError(isEmpty ? "this is no code object: the file is empty"
                             : "this is no code object, nor assembly with any code",
                     {{name}});
  return {std::move(program)};
}

}  // namespace asmopt
