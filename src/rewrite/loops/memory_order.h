// The order of a loop's memory operations, barriers and fences, within a trip and from one trip to later
// ones, and what its waits promise to each. The rules are those of `DependenceGraph` and `findPromises`.
#pragma once

#include <span>
#include <vector>

#include "rewrite/loops/loop_body.h"

namespace asmopt::loops {

std::vector<Dependence> findMemoryOrder(std::span<const Op> ops, const LoopSite& site, Target target);

/// The queue in which an operation completes, or `Queue::Count`.
Queue queueOf(const Instruction& item, Target target);

}  // namespace asmopt::loops
