// The halves of a pair are scheduled and given registers each by itself. Neighbours whose registers allow it
// are then joined, whether or not they came as a pair.
#include "passes/passes.h"
#include "rewrite/loops/rewrite_loops.h"

namespace asmopt {

const Pass kPairDualIssuePass = loopPass(
    "pair-dual-issue", "In loops, take dual-issue pairs apart and form them anew", Freedom::PairDual);

}  // namespace asmopt
