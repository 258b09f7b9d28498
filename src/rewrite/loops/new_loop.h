// The code that replaces a loop:
//
//             wait for all; copy into the new registers; hoisted work
//             stage 0 of the first trip; if that is the last, go to the epilogue
//   kernel:   stage 1 of one trip with stage 0 of the next; if that is not the last, go to the kernel
//   epilogue: stage 1 of the last trip
//             wait for all; copy back
//
// So nothing runs that the input would not run, and the code around the loop stays as it is.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/loops/allocator.h"
#include "rewrite/loops/trip_graph.h"

namespace asmopt::loops {

struct Line {
  Instruction item;
  uint32_t node = kNone;     // kNone for what the graph has not
  uint32_t partner = kNone;  // the other half of a pair
  WaitCounts waits;          // before it
};
using Lines = std::vector<Line>;

struct NewLoop {
  Lines entry;  // copies and hoisted work
  Lines prologue;
  Lines kernel;
  Lines epilogue;
  Lines exit;
};

/// Nothing if an instruction has no encoding with its new registers.
std::optional<NewLoop> buildLoop(Editor& editor, const LoopBody& body, const TripGraph& graph,
                                 const Schedule& schedule, const Allocation& allocation,
                                 RegisterCounts budget, Freedoms freedoms);

}  // namespace asmopt::loops
