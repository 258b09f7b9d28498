// An instruction as text: whole, from its fields alone, or as edits to the line that it was read from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/instruction.h"
#include "isa/chip.h"

namespace asmopt {

/// New text for a part of a statement.
struct TextEdit {
  uint32_t offset = 0;
  uint32_t length = 0;
  std::string text;
};

/// Constants are numbers, and VGPRs are numbered within their bank. Only an expression that has no value,
/// such as a label, keeps its text.
std::string printInstruction(const Instruction& instruction, Chip chip);

/// What turns `code`, which the instruction was read from, into the instruction as it is now.
std::vector<TextEdit> editsOf(const Instruction& instruction, std::string_view code, Chip chip);

}  // namespace asmopt
