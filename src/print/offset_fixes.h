#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ir/forms/instruction_text.h"
#include "print/placement.h"

namespace asmopt {

/// The edit that gives a `.long` operand a new value.
TextEdit editWord(const Statement& word, uint32_t value);

/// The numeric distances that the new sizes have changed, by statement. Throws InputError if a branch can no
/// longer reach its target.
std::map<uint32_t, TextEdit> fixOffsets(const Program& program, const Placement& placement);

}  // namespace asmopt
