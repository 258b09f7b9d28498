// Describes a sample in the notation of the instruction table, which src/isa/table/opcode_table.h explains.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "code_generator.h"
#include "samples.h"

namespace asmopt::tools {

struct Slot {
  std::string use;
  std::string kinds;
  std::set<unsigned> widths;  // empty: it is not a register, or the modifiers decide
  std::string details;
};

struct Form {
  std::string mnemonic;
  std::string encoding;
  unsigned sizeBytes = 0;
  std::vector<Slot> slots;
  std::string facts;

  [[nodiscard]] std::string text(bool withWidths = true) const;
};

/// One form, or two for a dual-issue pair.
std::vector<Form> describe(Assembler& assembler, const CodeGenerator& generator, const Sample& sample);

}  // namespace asmopt::tools
