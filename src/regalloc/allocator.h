// Gives each tuple of a scheduled loop its registers.
#pragma once

#include <optional>
#include <vector>

#include "regalloc/budget.h"
#include "regalloc/live_ranges.h"

namespace asmopt {

struct Allocation {
  std::vector<Reg> firsts;      // by tuple
  std::vector<WordCopy> entry;  // from the input's registers to the new ones; those that stay are listed too

  [[nodiscard]] Reg registerOf(const LiftedValue& value) const {
    return static_cast<Reg>(firsts[value.tuple] + value.offset);
  }
};

/// Nothing if the budget is too small.
std::optional<Allocation> allocate(const LoopBody& body, const LoopLayout& layout, RegisterCounts budget,
                                   Target target);

}  // namespace asmopt
