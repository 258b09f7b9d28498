// The search for an order of a region, whose values are pinned to their registers.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "schedule/model.h"

namespace asmopt {

struct SearchLimits {
  int64_t steps = 0;         // each is one node run through the model; 0 allows one list schedule
  double marginPercent = 1;  // smaller gains are of no use
  std::function<void(double fraction)> progress;  // may be empty
};

/// Orders that the model puts ahead of the written one, best first. The same input gives the same result.
std::vector<Proposal> searchOrders(const Region& region, int sharers, const SearchLimits& limits);

}  // namespace asmopt
