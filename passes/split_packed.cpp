// Packed f32 cannot run beside an MFMA, while its two halves can, and give the same bits. The loop is
// searched both ways, since splitting takes more issue slots.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kSplitPackedPass =
    loopPass("split-packed", "In loops, split packed f32 arithmetic that would wait for a matrix instruction",
             Freedom::SplitPacked);

}  // namespace asmopt
