// Takes work out of a lifted loop. Each step keeps a body that one trip can run.
#pragma once

#include "rewrite/loops/loop_body.h"

namespace asmopt::loops {

/// Lets the readers of a copy read its source, where both can share a slot. With `keepLoadsFree`, a copy
/// stays if that would make a load wait for the reader of its last result.
void removeCopies(LoopBody& body, bool keepLoadsFree);

/// Lets an accumulator stay in its registers from one update to the next.
void tieAccumulators(LoopBody& body);

/// Arithmetic whose result nothing reads.
void removeDeadCode(LoopBody& body);

/// Arithmetic that gives the same in every trip runs once, before the loop.
void hoistInvariants(LoopBody& body);

}  // namespace asmopt::loops
