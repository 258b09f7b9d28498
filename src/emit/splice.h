// Turns a new loop into items: with its waits and bank switches, its labels and branches, and its notes.
#pragma once

#include <vector>

#include "emit/new_loop.h"

namespace asmopt {

/// The kernel with its waits and bank switches, which are drafts, for an estimate.
std::vector<Instruction> draftKernel(const NewLoop& loop, const LoopSite& site, Target target);

/// The items that take the place of those from `begin` to the end of the site.
struct Splice {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t label = kNone;  // of the new kernel
  std::vector<Instruction> items;
};

/// `inFlight` are the queues that may hold something when the loop is entered or left.
Splice spliceLoop(Editor& editor, const LoopSite& site, NewLoop loop, Queues inFlight);

}  // namespace asmopt
