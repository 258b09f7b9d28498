#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/program.h"

namespace asmopt {

struct ParseOptions {
  std::optional<Target> target;  // from --mcpu; a conflict with the file is an error
  std::optional<Xnack> xnack;    // from -mattr
  std::string chipName;          // as --mcpu spelled it, if that may differ from `target`: gfx940, gfx941
  std::vector<std::string> includeDirs;
  std::vector<std::pair<std::string, std::string>> symbols;  // --defsym NAME=VALUE
  std::string llvmMc;  // the decoder for `.long` words; empty searches PATH, `none` turns it off
};

/// Reads assembly text. `fileName` is used in messages and to find includes. Throws InputError.
Program parseProgram(std::string text, const std::string& fileName, const ParseOptions& options);

/// The files that the program includes, in the order first read.
std::vector<std::string> includedFiles(const Program& program);

}  // namespace asmopt
