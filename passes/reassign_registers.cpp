// A compiler reuses a register as soon as it can, so a load must wait for the last reader of the value before
// it. Here the order is chosen first, within the registers that the occupancy leaves, and the registers
// follow.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kReassignRegistersPass =
    loopPass("reassign-registers",
             "In loops, give each value registers of its own, so that only true dependences order them",
             Freedom::Reassign);

}  // namespace asmopt
