#include "support/programs.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <sstream>

#include "support/location.h"

namespace asmopt {
namespace {

namespace fs = std::filesystem;

bool runs(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

std::string findInRocm(const char* root, const std::string& name) {
  if (root == nullptr || *root == '\0') return "";
  for (const char* folder : {"llvm/bin", "lib/llvm/bin"})
    if (const fs::path path = fs::path(root) / folder / name; runs(path)) return path;
  return "";
}

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

bool fill(const File& file, std::string_view bytes) {
  return file && (bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size()) &&
         std::fseek(file.get(), 0, SEEK_SET) == 0;
}

std::string contentsOf(FILE* file) {
  const long size = std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1;
  if (size < 0 || std::fseek(file, 0, SEEK_SET) != 0) return "";
  std::string text(size, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file));
  return text;
}

int spawnAndWait(std::vector<std::string> command, const posix_spawn_file_actions_t* actions) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const SignalDelay untilItEnds;
  pid_t child = 0;
  if (posix_spawnp(&child, command.front().c_str(), actions, nullptr, arguments.data(), environ) != 0)
    return 127;
  const int status = waitForChild(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::string findProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) return runs(name) ? name : "";
  const char* variable = std::getenv("PATH");
  std::istringstream path(variable != nullptr ? variable : "");
  for (std::string directory; std::getline(path, directory, ':');)
    if (!directory.empty() && runs(fs::path(directory) / name)) return fs::path(directory) / name;
  return "";
}

/// A plain name on PATH is often a distribution's old default, whose real path then shows its version. A tool
/// that shows none, as ROCm's, comes after those known to have every supported chip.
std::string findLlvmTool(const std::string& name) {
  constexpr int kNewest = 40;
  constexpr int kOldest = 11;
  constexpr int kUnstated = 21;
  std::string plain = findProgram(name);
  int plainVersion = kUnstated;
  std::error_code error;
  const std::string real = plain.empty() ? "" : fs::canonical(plain, error).string();
  for (int version = kNewest; version >= kOldest; --version)
    if (real.find(fmt::format("/llvm-{}/", version)) != std::string::npos) plainVersion = version;
  for (int version = kNewest; version >= kOldest; --version) {
    if (version == plainVersion && !plain.empty()) break;
    if (version == kUnstated) {
      for (const char* root : std::array<const char*, 2>{std::getenv("ROCM_PATH"), "/opt/rocm"})
        if (std::string found = findInRocm(root, name); !found.empty()) return found;
    }
    if (std::string found = findProgram(fmt::format("{}-{}", name, version)); !found.empty()) return found;
  }
  return plain;
}

std::string findBeside(const std::string& program, const std::string& name) {
  std::error_code error;
  const fs::path path = fs::canonical(program, error).parent_path() / name;
  return !error && runs(path) ? path.string() : "";
}

ProgramRun runProgram(const std::vector<std::string>& command, std::string_view input) {
  // Files rather than pipes: a program may write much to both outputs while it reads.
  const std::array<File, 3> files{File(std::tmpfile()), File(std::tmpfile()), File(std::tmpfile())};
  if (!fill(files[0], input) || !files[1] || !files[2])
    throw InputError("cannot write a temporary file for " + command.front());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, fileno(files[stream].get()), stream);
  const int status = spawnAndWait(command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  return {status, contentsOf(files[1].get()), contentsOf(files[2].get())};
}

int runAttached(const std::vector<std::string>& command) { return spawnAndWait(command, nullptr); }

ScratchFolder::ScratchFolder() {
  std::error_code error;
  path_ = fs::temp_directory_path(error) / "rocm-asm-opt-XXXXXX";
  if (error || mkdtemp(path_.data()) == nullptr)
    throw InputError("cannot create a temporary folder; see $TMPDIR");
  path_ += '/';
}

ScratchFolder::~ScratchFolder() {
  std::error_code error;
  fs::remove_all(path_, error);
}

std::string ScratchFolder::write(const std::string& name, std::string_view bytes) const {
  std::string path = path_ + name;
  if (!fill(File(std::fopen(path.c_str(), "wb")), bytes))
    throw InputError(fmt::format("cannot write the temporary file '{}'", path));
  return path;
}

}  // namespace asmopt
