// Gives each group of a scheduled loop its registers.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/loops/budget.h"
#include "rewrite/loops/lifetimes.h"

namespace asmopt::loops {

/// A copy that all others of its list happen at once with.
struct Transfer {
  Place to;
  Place from;
};

struct Allocation {
  std::vector<Reg> firsts;      // by group
  std::vector<Transfer> entry;  // from the input's registers to the new ones; those that stay are listed too

  [[nodiscard]] Reg registerOf(const Value& value) const {
    return static_cast<Reg>(firsts[value.group] + value.offset);
  }
};

/// Nothing if the budget is too small.
std::optional<Allocation> allocate(const LoopBody& body, const Layout& layout, RegisterCounts budget,
                                   Target target);

}  // namespace asmopt::loops
