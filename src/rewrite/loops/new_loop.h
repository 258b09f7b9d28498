// The code that replaces a loop:
//
//             wait for its counters; copy into the new registers; hoisted work
//             stage 0 of the first trip; if that is the last, go to the epilogue
//   kernel:   stage 1 of one trip with stage 0 of the next; if that is not the last, go to the kernel
//   epilogue: stage 1 of the last trip
//             wait for its counters; copy back
//
// A branch that leaves earlier has an epilogue of its own, with what the input has run by then.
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

/// What is left to do once a branch has left the kernel.
struct Epilogue {
  uint32_t branch = 0;   // its node
  Lines restOfPass;      // through the kernel
  Lines restOfPrologue;  // in its place, if the branch leaves in the first trip
  Lines behind;          // stage 1 of this trip
  Lines copies;
};

struct NewLoop {
  Lines entry;  // copies and hoisted work
  Lines prologue;
  Lines kernel;
  std::vector<Epilogue> epilogues;  // one for each of the site's ways out
};

/// Nothing if an instruction has no encoding with its new registers.
std::optional<NewLoop> buildLoop(Editor& editor, const LoopSite& site, const LoopBody& body,
                                 const TripGraph& graph, const Schedule& schedule,
                                 const Allocation& allocation, RegisterCounts budget, Freedoms freedoms);

}  // namespace asmopt::loops
