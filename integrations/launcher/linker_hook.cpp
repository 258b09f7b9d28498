#include "integrations/launcher/linker_hook.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "driver/exit_status.h"
#include "driver/options/words.h"
#include "integrations/launcher/device_code.h"
#include "support/file_io.h"
#include "support/programs.h"

namespace asmopt::launcher {
namespace {

// The files in the hook's folder.
const std::string kLinker = "ld.lld";
const std::string kCompilerJob = "compiler-job";  // its words, between zero bytes
const std::string kStdoutIsTaken = "stdout-is-taken";
const std::string kHasRun = "has-run";

std::string findRealLinker(const CompilerJob& compiler) {
  const ProgramRun ran = runProgram(
      {compiler.words.front(), "--target=" + compiler.valueOf("-triple"), "-print-prog-name=" + kLinker});
  const std::string linker = findProgram(ran.out.substr(0, ran.out.find('\n')));
  if (linker.empty()) throw InputError(fmt::format("{} finds no {}", compiler.words.front(), kLinker));
  return linker;
}

}  // namespace

int runLinkerWrapper(CompilerJob wrapper, const Compilation& compilation, const Optimizer& optimizer) {
  const ScratchFolder folder;
  std::filesystem::create_symlink(ownPath(), folder.path() + kLinker);
  writeWholeFile(folder.path() + kCompilerJob,
                 fmt::format("{}", fmt::join(compilation.compiler.words, std::string_view("\0", 1))));
  if (compilation.stdoutIsTaken) writeWholeFile(folder.path() + kStdoutIsTaken, "");
  wrapper.words.push_back(fmt::format("--device-compiler={}=--ld-path={}{}",
                                      compilation.compiler.valueOf("-triple"), folder.path(), kLinker));
  const int status = runAttached(wrapper.words);
  if (status != 0 || fileExists(folder.path() + kHasRun)) return status;
  return optimizer.giveUp(compilation.source(), static_cast<int>(ExitStatus::BadInput));
}

bool isLinkerHook(const std::string& name) { return std::filesystem::path(name).filename() == kLinker; }

int runAsLinker(Command command) {
  const std::string hook = command.front();
  const std::string job = readWholeFile(besideFile(hook, kCompilerJob));
  const std::vector<std::string_view> words = splitWords(job, '\0');
  const Compilation compilation{{{words.begin(), words.end()}}, fileExists(besideFile(hook, kStdoutIsTaken))};
  writeWholeFile(besideFile(hook, kHasRun), "");
  command.front() = findRealLinker(compilation.compiler);
  return linkThroughAssembly({std::move(command)}, compilation, Optimizer());
}

}  // namespace asmopt::launcher
