// Loads and LDS reads start a trip early, matrix work slides past the barrier at a trip's end, and a softmax
// overlaps the matrix work of its neighbour. The test for another trip runs early too, so nothing is
// speculated.
#include <algorithm>

#include "passes/passes.h"

namespace asmopt {
namespace {

/// The prologue is stage 0 of the first trip. A branch that leaves finds stage 1 of its trip still to do, and
/// in the prologue the part of stage 0 that the input runs before it.
void peelStages(const LoopGraph& graph, const Schedule& schedule, NewLoop& loop) {
  const auto isAhead = [&](const LoopLine& line) { return schedule.stages[line.node] == 0; };
  std::ranges::copy_if(loop.kernel, std::back_inserter(loop.prologue), isAhead);
  for (Epilogue& epilogue : loop.epilogues) {
    bool hasLeft = false;
    for (const LoopLine& line : loop.kernel) {
      const bool isOwed = graph.ops[line.node] < graph.ops[epilogue.branch];
      if (isOwed && !isAhead(line)) epilogue.behind.push_back(line);
      if (isOwed && isAhead(line) && hasLeft) epilogue.restOfPrologue.push_back(line);
      hasLeft = hasLeft || line.node == epilogue.branch;
    }
  }
}

}  // namespace

const Pass kPipelineLoopsPass = loopPass(
    "pipeline-loops", "Start the work of a trip during the trip before it, with a prologue and an epilogue",
    {.peel = peelStages});

}  // namespace asmopt
