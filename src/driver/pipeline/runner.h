// Runs a pipeline on one kernel.
#pragma once

#include <functional>
#include <vector>

#include "driver/pipeline/pipeline.h"

namespace asmopt {

constexpr int kMostRounds = 32;

struct Runner {
  KernelState& kernel;
  SearchState search;
  bool wantsRemarks = false;
  std::function<void(const Pass&, int round)> before = [](const Pass&, int) {};
  std::function<void(const Pass&, int round, bool changed)> after = [](const Pass&, int, bool) {};
  std::vector<Finding> remarks;

  /// Runs the steps in order, and again while a pass with `repeatsPipeline` still changes something, so that
  /// a run on our own output has nothing left to do. Returns false if `kMostRounds` were not enough for that.
  bool run(const Pipeline& pipeline);
};

/// Only the input says which nops were meant. Later steps keep those that are marked.
Policy policyAfterInput(Policy policy);

}  // namespace asmopt
