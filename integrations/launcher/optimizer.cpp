#include "integrations/launcher/optimizer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "driver/exit_status.h"
#include "driver/pipeline/plan.h"
#include "support/file_io.h"
#include "support/programs.h"

namespace asmopt::launcher {
namespace {

Options readFlags(Command flags) {
  flags.emplace_back("device.s");
  const Plan plan(parseCommandLine(flags));
  const Options& options = plan.options;
  if (!options.output.empty() || !options.outputDir.empty())
    throw InputError("-o and --output-dir have no use, since the result goes to the compiler's assembler");
  if (options.inputs.size() > 1 || !options.equivalentTo.empty() || options.query != Query::None)
    throw InputError("these options would neither optimize nor check the compiler's code");
  return options;
}

void passOn(std::string text, FILE* stream, const ScratchFolder& scratch) {
  for (size_t at = 0; (at = text.find(scratch.path(), at)) != std::string::npos;)
    text.erase(at, scratch.path().size());
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

void warn(const std::string& message) { fmt::print(stderr, "rocm-asm-opt-launch: warning: {}\n", message); }

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string ownPath() { return std::filesystem::canonical("/proc/self/exe"); }

Optimizer::Optimizer() : program_(findBeside(ownPath(), "rocm-asm-opt")) {
  if (program_.empty()) throw InputError("there is no rocm-asm-opt beside " + ownPath());
  try {
    flags_ = splitCommand(variable("ROCM_ASM_OPT_FLAGS"));
    options_ = readFlags(flags_);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in ROCM_ASM_OPT_FLAGS: {}", error.what()));
  }
}

int Optimizer::run(std::string& assembly, const std::string& name, const Compilation& compilation) const {
  const ScratchFolder scratch;
  const std::string path = scratch.write(name, assembly);
  Command command{program_, path};
  // Inline assembly may include files, and hold words that only the compiler's own LLVM knows.
  for (const std::string& folder : compilation.compiler.valuesOf("-I"))
    command.insert(command.end(), {"-I", folder});
  if (const std::string llvmMc = findBeside(compilation.compiler.words.front(), "llvm-mc"); !llvmMc.empty())
    command.push_back("--llvm-mc=" + llvmMc);
  if (!options_.check) command.insert(command.end(), {"-o", path});
  command.insert(command.end(), flags_.begin(), flags_.end());
  const ProgramRun ran = runProgram(command);
  passOn(ran.out, compilation.stdoutIsTaken ? stderr : stdout, scratch);
  passOn(ran.err, stderr, scratch);
  if (ran.status == static_cast<int>(ExitStatus::Found)) return ran.status;
  if (ran.status != 0) return giveUp(name, ran.status);
  assembly = readWholeFile(path);
  return 0;
}

int Optimizer::giveUp(const std::string& name, int status) const {
  if (options_.werror || options_.check) return status;
  warn(name + " is not optimized; the compiler's code is kept");
  return 0;
}

std::string Optimizer::settings() const {
  return fmt::format("{}\n{}", fmt::join(flags_, "\n"),
                     options_.config.empty() ? "" : readWholeFile(options_.config));
}

}  // namespace asmopt::launcher
