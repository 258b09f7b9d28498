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
  Freedoms freedoms;
};

struct Outcome {
  std::optional<NewLoop> loop;
  LoopScore written;
  LoopScore score;        // of the new loop, else as written
  bool hasSlack = false;  // that score is well above the bound
  int waves = 0;          // that the new loop was scored for
  std::string why;        // it was left alone
};

/// `site` becomes its unrolled form if that is what the new loop was made from.
Outcome searchLoop(Editor& editor, const PassContext& context, const ProgramAnalysis& known, LoopSite& site,
                   Effort effort);

}  // namespace asmopt::loops
