// Lets a WMMA keep its A or B operand cached wherever the next matrix instruction reads the same registers,
// and clears the hint elsewhere. A hint holds only for the final order, so this runs last. Nothing else
// changes.
#include "emit/reuse_hints.h"

#include "passes/passes.h"

namespace asmopt {

const Pass kReuseHintsPass{.name = "reuse-hints",
                           .summary = "Set matrix_a_reuse and matrix_b_reuse exactly where they are safe",
                           .run = [](const PassRun& run) { return setSafeReuseHints(run.kernel.editor); }};

}  // namespace asmopt
