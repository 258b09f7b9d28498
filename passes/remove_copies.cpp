// A compiler copies where it failed to give two values one register: to build a tuple, to carry a value round
// a loop, or between VGPRs and AGPRs. If both can share a register, and the loop still has an order, the copy
// goes.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kRemoveCopiesPass =
    loopPass("remove-copies",
             "In loops, let instructions read the source of a v_mov or v_accvgpr copy, and drop the copy",
             Freedom::RemoveCopies);

}  // namespace asmopt
