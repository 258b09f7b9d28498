// Loads and LDS reads start a trip early, matrix work slides past the barrier at a trip's end, and a softmax
// overlaps the matrix work of its neighbour. The test for another trip runs early too, so nothing is
// speculated.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kPipelineLoopsPass = loopPass(
    "pipeline-loops", "Start the work of a trip during the trip before it, with a prologue and an epilogue",
    Freedom::Pipeline);

}  // namespace asmopt
