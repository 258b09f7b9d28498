// The waits of a new loop: for its registers, and for what the input's waits promise.
#pragma once

#include "emit/new_loop.h"

namespace asmopt {

/// Sets `Line::waits` in the prologue, the kernel and the epilogues. Nothing may be in flight before the
/// prologue, or before a part of the epilogue of an earlier branch.
void planWaits(const LoopSite& site, const LoopGraph& graph, const Model& model, const Schedule& schedule,
               NewLoop& loop);

}  // namespace asmopt
