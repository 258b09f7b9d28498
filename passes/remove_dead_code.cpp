// Arithmetic goes if neither the loop nor the code after it reads its result. Loads stay, since they may
// fault.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kRemoveDeadCodePass = loopPass(
    "remove-dead-code", "In loops, drop arithmetic whose result nothing reads", Freedom::RemoveDeadCode);

}  // namespace asmopt
