// A word of scratch at a constant address is taken for one more register, so a spill or a reload is a copy.
// The loop loads such words once before it starts, and stores those that it has changed once after.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kRestoreSpillsPass = loopPass(
    "restore-spills", "In loops, keep spilled values in registers that are free", Freedom::RestoreSpills);

}  // namespace asmopt
