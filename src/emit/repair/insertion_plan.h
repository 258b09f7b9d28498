// Where waits and nops must go. The whole graph is walked as if each gap were already closed, so that one
// wait serves all later uses. What a loop needs only on its first trip, or after a cold block, goes on that
// way into it.
#pragma once

#include <vector>

#include "emit/repair/padder.h"
#include "lift/kernel_state.h"

namespace asmopt {

struct Insertion {
  uint32_t position;  // goes before this item
  Pad pad;            // with no traits if the cause needs a working instruction
};

/// The waits or the nops, by `scope`, in text order.
std::vector<Insertion> planInsertions(const KernelState& kernel, Scope scope);

}  // namespace asmopt
