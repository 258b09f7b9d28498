// Within one trip, a value that the next trip needs must be copied aside before its register is loaded again.
// Two trips in one body can take turns with two sets of registers, and let a load run two trips ahead. Both
// keep their test, so any number of trips works.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kUnrollLoopsPass = loopPass(
    "unroll-loops", "Put two trips of a short matrix loop in one body, so that its buffers can alternate",
    Freedom::Unroll);

}  // namespace asmopt
