// The counts of the summary line.
#pragma once

#include "ir/program.h"
#include "report/report.h"

namespace asmopt {

/// What the passes did to get from `input` to `result`, whose items keep the input's ids.
/// The moved instructions are the fewest that account for the new order.
ChangeCounts countChanges(const Program& input, const Program& result);

}  // namespace asmopt
