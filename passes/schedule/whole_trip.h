#pragma once

#include <vector>

#include "lift/region.h"

namespace asmopt {

/// A region that is part of a loop, seen as the whole loop with the rest held still, so that the search
/// sees its steady state.
class WholeTrip {
 public:
  /// `part.around` must be set.
  explicit WholeTrip(const Region& part);
  WholeTrip(const WholeTrip&) = delete;
  WholeTrip& operator=(const WholeTrip&) = delete;

  [[nodiscard]] const Region& region() const { return whole_; }
  /// What a proposal for the whole loop says about the part.
  [[nodiscard]] Proposal narrow(const Proposal& proposal) const;

 private:
  uint32_t first_;  // the part's first node
  uint32_t last_;
  std::vector<Instruction> items_;
  Surroundings surroundings_;
  DependenceGraph graph_;
  Region whole_;
};

}  // namespace asmopt
