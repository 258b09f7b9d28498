// One line of assembly for each encoding that a chip has.
#pragma once

#include <string>
#include <vector>

#include "assembler.h"

namespace asmopt::tools {

struct Line {
  std::string mnemonic;  // with its encoding suffix
  std::vector<std::string> operands;
  std::string modifiers;

  static Line split(llvm::StringRef text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string baseMnemonic() const;
  [[nodiscard]] Line withOperand(size_t position, std::string operand) const;
};

struct Sample {
  std::vector<Line> halves;  // two for a dual-issue pair
  llvm::MCInst instruction;  // every spelled register differs from the others

  [[nodiscard]] std::string text() const;
};

/// Prints every opcode with made-up operands and keeps those that the assembler takes back.
std::vector<Sample> collectSamples(Assembler& assembler);

}  // namespace asmopt::tools
