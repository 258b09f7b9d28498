// The user's LLVM decodes, assembles and links. Each function throws InputError if a tool is missing or
// fails.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "object/disassembly.h"

namespace asmopt::object {

/// `llvmMc` is `ParseOptions::llvmMc`.
Decoder llvmDecoder(const std::string& llvmMc, Chip chip);

struct AssemblerSetup {
  std::string llvmMc;
  Chip chip;
  std::string target;  // as `.amdgcn_target` has it; its triple and its features count
  std::vector<std::string> options;
  std::vector<Table> tables;  // that the text has placeholders for
};

/// What LLVM's assembler takes of a text that this tool reads: it refuses a byte-order mark, and the
/// compiler's own spelling of a kernel name that is not ASCII.
std::string textForAssembler(std::string_view text);

/// The relocatable object for `text`, or the shared one if `link`.
std::string assemble(std::string_view text, const AssemblerSetup& setup, bool link);

}  // namespace asmopt::object
