// The order of a loop's memory operations, barriers and fences, within a trip and from one trip to later
// ones, and what its waits promise to each.
#pragma once

#include <span>
#include <vector>

#include "lift/loop_body.h"

namespace asmopt {

std::vector<Dependence> findLoopOrder(std::span<const Op> ops, const LoopSite& site, Target target);

}  // namespace asmopt
