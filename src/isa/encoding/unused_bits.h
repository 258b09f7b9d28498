// Fields that an instruction does not use, and that AMD's own assembler fills otherwise than LLVM 22.
// LLVM's decoder insists on its own values, so it is shown those. The input's words are never changed.
#pragma once

#include <span>

#include "isa/chip.h"

namespace asmopt {

/// Gives the unused fields of the instruction at the front of `words` the values that LLVM 22 encodes.
void fillUnusedBitsAsLlvm(std::span<char32_t> words, Chip chip);

}  // namespace asmopt
