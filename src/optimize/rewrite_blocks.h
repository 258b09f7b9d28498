#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "emit/score.h"
#include "lift/kernel_state.h"
#include "optimize/search_state.h"

namespace asmopt {

struct Rewrite {
  std::string_view name;  // with its options, if they change the result: regions it has settled are skipped
  double marginPercent = 1;
  bool takesLeaner = false;  // see `Margin`
  /// Once a kernel has had this many instructions outside loops, only its loops are offered.
  size_t mostOutsideLoops = SIZE_MAX;
  /// Whether a run of items is worth building a graph for. May be empty.
  std::function<bool(std::span<const Instruction>)> wants;
  /// The best acceptable proposal replaces the region. It may ask for the score of the code as written.
  std::function<std::vector<Proposal>(const Region&, const std::function<const Score&()>&)> propose;
  /// Told why none of a region's proposals replaced it. May be empty.
  std::function<void(const Region&, std::string_view why)> declined;
};

/// The gain that a new order of this region needs.
Margin marginOf(const Region& region, const Rewrite& rewrite);

/// Offers each region to `rewrite`, builds and scores the final code of its proposals, and commits those that
/// earn their place. Returns whether code changed.
bool rewriteBlocks(KernelState& kernel, SearchState& search, const Rewrite& rewrite);

}  // namespace asmopt
