#pragma once

#include <vector>

#include "analysis/finding.h"
#include "lift/region.h"

namespace asmopt {

/// Says, for the loads that the region as written stalls on, what keeps them from starting earlier.
/// Earlier remarks on the region's lines are replaced, so those of the last round describe the output.
void addRemarks(const Region& region, std::vector<Finding>& remarks);

}  // namespace asmopt
