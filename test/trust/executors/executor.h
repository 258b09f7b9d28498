// A second opinion on a run's result that uses no code of the product.
//
// It runs one wave down a path that a seed picks. A value is a hash of how it was computed, and memory
// finishes as late and as far out of order as the counters allow. It does not model hazard nops.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "isa/chip.h"

namespace asmopt::trust {

struct ExecutorRules {
  /// The result may touch no register too soon, whatever the original does.
  bool repaired = true;
  /// An original with no wait means LDS to be in order: at barriers, and between fills and accesses.
  bool impliedLdsWaits = true;
};

/// The first way in which `result` behaves worse than `original`, or an empty string.
std::string findDisagreement(Chip chip, std::string_view original, std::string_view result,
                             ExecutorRules rules = {});

}  // namespace asmopt::trust
