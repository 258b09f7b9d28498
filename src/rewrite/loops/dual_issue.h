// Joins independent VALU instructions that stand near each other into dual-issue pairs.
#pragma once

#include "rewrite/loops/new_loop.h"

namespace asmopt::loops {

void formPairs(Editor& editor, const TripGraph& graph, Lines& lines);

}  // namespace asmopt::loops
