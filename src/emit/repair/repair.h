// Closing gaps without moving anything. Every change to a kernel ends with this.
#pragma once

#include <vector>

#include "emit/repair/insertion_plan.h"

namespace asmopt {

/// Inserts the missing waits. Returns whether anything changed.
bool insertWaits(KernelState& kernel);

/// Inserts the missing nops, and the waits that those in turn call for. Returns whether anything changed.
bool insertNops(KernelState& kernel);

/// Returns whether a working instruction was among the insertions.
bool applyInsertions(Editor& editor, const std::vector<Insertion>& insertions);

}  // namespace asmopt
