// How the assembler encodes a number that stands where a source register could.
#pragma once

#include <cstdint>

#include "isa/table/opcode_table.h"

namespace asmopt {

/// The bits of `value` in the floating-point type of an operand, rounded to nearest even.
uint64_t realBits(double value, ConstantType type);

unsigned bitWidth(ConstantType type);

constexpr bool isInlineInteger(int64_t value) { return value >= -16 && value <= 64; }
bool isInlineReal(uint64_t bits, ConstantType type);

/// Whether `bits`, cut to the type's width, have a code of their own and so need no literal.
bool isInlineConstant(uint64_t bits, ConstantType type);

}  // namespace asmopt
