// What a line whose registers have changed says about them.
#pragma once

#include <string>
#include <string_view>

#include "ir/instruction.h"

namespace asmopt {

/// LLVM writes a comment after a VGPR of a higher bank, as in `v4 /*v260*/`. This is the one that `text`
/// starts with, and the space before it. Empty if there is none.
std::string_view bankCommentAt(std::string_view text);

/// `code` with such comments as are true of `item`.
std::string withBankComments(std::string_view code, const Instruction& item);

/// `was v4, v[8:11]`: the registers that `code` named and the item does not, or the opcode if that is
/// another. Empty if there are none.
std::string describeRenaming(std::string_view code, const Fields& original, const Instruction& item);

}  // namespace asmopt
