// Finding and running the user's programs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/signal_delay.h"

namespace asmopt {

/// The path of a program on PATH, or `name` itself if it is a path. Empty if there is none.
std::string findProgram(const std::string& name);

/// The newest `name` or `name-VERSION` on PATH or in ROCm's folders. Empty if there is none.
std::string findLlvmTool(const std::string& name);

/// Where `findLlvmTool` looks, for messages.
constexpr std::string_view kLlvmToolPlaces = "on PATH or in ROCm ($ROCM_PATH, /opt/rocm)";

/// The program `name` in the folder in which `program` really is. Empty if there is none.
std::string findBeside(const std::string& program, const std::string& name);

struct ProgramRun {
  int status = 0;  // as a shell gives it: 127 if it could not start, 128 and more after a signal
  std::string out;
  std::string err;
};

/// Throws InputError if there is no room for a temporary file.
ProgramRun runProgram(const std::vector<std::string>& command, std::string_view input = {});

/// Runs it on this process's own streams, and returns its status.
int runAttached(const std::vector<std::string>& command);

/// A new folder that is removed with all that it holds, even if a signal ends the process. Throws InputError.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  /// Ends in a slash.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, std::string_view bytes) const;

 private:
  SignalDelay untilRemoved_;
  std::string path_;
};

}  // namespace asmopt
