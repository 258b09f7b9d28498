// Finds the best new form of one loop.
#pragma once

#include <optional>
#include <string>

#include "rewrite/loops/loop_score.h"
#include "rewrite/loops/new_loop.h"

namespace asmopt::loops {

struct Effort {
  int64_t steps = 0;  // operations that the scheduler may place
  double marginPercent = 0;
};

struct Outcome {
  std::optional<NewLoop> loop;
  LoopScore written;
  int waves = 0;    // that the new loop was scored for
  std::string why;  // it was left alone
};

Outcome searchLoop(Editor& editor, const PassContext& context, const ProgramAnalysis& known,
                   const LoopSite& site, Effort effort);

}  // namespace asmopt::loops
