// Where the waves of a workgroup may go different ways. A register varies if its value may differ between
// waves: it comes from a thread or wave id, from memory that waves write, or from code that only some waves
// run. A branch on such a register parts the waves until the block that all its paths lead to.
#pragma once

#include <vector>

#include "ir/cfg.h"

namespace asmopt {

/// By block: whether one wave of a workgroup may run it more often than another. `execIsWhole` is from
/// `wholeExecOf`.
std::vector<bool> findDivergentBlocks(const Program& program);

}  // namespace asmopt
