// Arithmetic whose sources no trip changes runs before the loop, if its result can have a register to itself.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kHoistInvariantsPass =
    loopPass("hoist-invariants", "Compute what is the same in every trip once, before the loop",
             Freedom::HoistInvariants);

}  // namespace asmopt
