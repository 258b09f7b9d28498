// The syntax of operands and modifiers.
#pragma once

#include <optional>

#include "ir/forms/spelling.h"
#include "parsers/instruction/operand_cursor.h"

namespace asmopt {

/// A register, `off` or a number, with any neg, abs, sext or lit around it. If it is an expression, `value`
/// receives what the expression reader made of it.
void readOperand(OperandCursor& cursor, const OpcodeInfo& opcode, SpelledOperand& operand,
                 ExpressionValue& value);

/// An immediate written by its fields, such as `hwreg(...)` or `vmcnt(0) lgkmcnt(0)`, if one comes next.
std::optional<uint32_t> readFields(OperandCursor& cursor, const OpcodeInfo& opcode);

/// Reads a modifier if one comes next. A bare word that could also be a symbol counts as a modifier only once
/// the instruction has enough operands.
bool readModifier(OperandCursor& cursor, Spelling& spelling);

}  // namespace asmopt
