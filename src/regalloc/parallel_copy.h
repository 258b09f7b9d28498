// Copies between registers and spill slots, one at a time or many at once.
#pragma once

#include <optional>
#include <vector>

#include "regalloc/allocator.h"

namespace asmopt {

/// Nothing if the chip has no such move.
std::optional<Instruction> buildMove(Editor& editor, Place to, Place from);

/// Code that does what all transfers would do at once. It may overwrite any register within `budget` that
/// none of them names. Nothing if it needs one and there is none.
std::optional<std::vector<Instruction>> buildParallelCopy(Editor& editor, std::vector<WordCopy> copies,
                                                          RegisterCounts budget);

}  // namespace asmopt
