#pragma once

#include "emit/region_builder.h"

namespace asmopt {

/// Gives a new order its s_delay_alu and s_clause hints, if the input uses them. In an unchanged
/// order the input's hints stay, except for a clause whose members have changed.
void rebuildSpeedHints(const Region& region, BuiltRegion& built);

}  // namespace asmopt
