#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

#include "ir/program.h"

namespace asmopt {

/// A new instruction for a pass to insert, with a fresh id, its text, and all that the parser would fill
/// in. Registers are physical; the text holds VGPR numbers within their bank. The caller sets `mode` and
/// `banks`.
Instruction buildInstruction(Program& program, std::string_view mnemonic,
                             std::initializer_list<std::variant<RegRange, int64_t>> operands);

}  // namespace asmopt
