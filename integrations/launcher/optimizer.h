// The rocm-asm-opt beside the launcher, under the options in ROCM_ASM_OPT_FLAGS.
#pragma once

#include <string>

#include "driver/options/options.h"
#include "integrations/launcher/compiler_jobs.h"

namespace asmopt::launcher {

void warn(const std::string& message);

/// Empty if it is not set.
std::string variable(const char* name);

std::string ownPath();

/// What the launcher knows of the source whose device code is being made.
struct Compilation {
  CompilerJob compiler;
  bool stdoutIsTaken = false;  // by the compiler's output

  [[nodiscard]] std::string source() const { return compiler.valueOf("-main-file-name"); }
};

class Optimizer {
 public:
  /// Throws InputError for a wrong option, which must stop the build, unlike a kernel that cannot be
  /// optimized.
  Optimizer();

  /// Replaces `assembly` by its optimized form; `name` stands for it in messages. Returns the status with
  /// which the compilation is to fail, or 0.
  [[nodiscard]] int run(std::string& assembly, const std::string& name, const Compilation& compilation) const;

  /// Says that `name` stays as the compiler made it. Returns `status` if the options make that a failure, or
  /// 0.
  [[nodiscard]] int giveUp(const std::string& name, int status) const;

  [[nodiscard]] const std::string& program() const { return program_; }
  /// With the program, this decides the result for any input.
  [[nodiscard]] std::string settings() const;

 private:
  std::string program_;
  Command flags_;
  Options options_;
};

}  // namespace asmopt::launcher
