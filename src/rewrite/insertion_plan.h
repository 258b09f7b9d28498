// Where waits and nops must go. The whole graph is walked as if each gap were already closed, so that one
// wait serves all later uses. What a loop needs only on its first trip, or after a cold block, goes on that
// way into it.
#pragma once

#include <vector>

#include "rewrite/padder.h"
#include "rewrite/pass.h"

namespace asmopt {

struct Insertion {
  uint32_t position;  // goes before this item
  Pad pad;            // with no traits if the cause needs a working instruction
};

/// In text order. `known` may be null.
std::vector<Insertion> planWaits(const Program& program, const PassContext& context, const KnownGaps* known);
std::vector<Insertion> planNops(const Program& program, const PassContext& context, const KnownGaps* known);

}  // namespace asmopt
