#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ir/program.h"

namespace asmopt {

enum class Annotate : uint8_t { None, Changes, All };

struct PrintOptions {
  Annotate annotate = Annotate::Changes;
  bool expand = false;   // flat assembly, with no macros, repeats, conditionals or includes
  bool respell = false;  // every instruction from its fields, not from its line
  /// An objdump listing that no pass changed comes back as it was. Without this it becomes assembly anyway.
  bool keepListing = true;

  /// The words of each instruction, or none if it does not assemble. `respell` asks it which words no
  /// mnemonic gives, and leaves those as they are.
  std::function<std::vector<std::u32string>(std::span<const std::string> instructions, Chip chip)> assemble;
};

/// The program as text. What no pass changed comes out byte for byte.
std::string printAssembly(const Program& program, const PrintOptions& options);

}  // namespace asmopt
