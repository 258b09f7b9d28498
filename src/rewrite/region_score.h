#pragma once

#include <optional>
#include <tuple>

#include "rewrite/region_builder.h"
#include "rewrite/rewrite_blocks.h"

namespace asmopt {

/// The estimate for one version of a region. Smaller is better throughout.
struct Score {
  Cycles cycles;    // for some trips of its loop, or to its end
  Cycles drained;   // outside loops: until all that it starts is done
  int fillers = 0;  // in wait states
  size_t lines = 0;
  int waitedEarly = 0;       // falls as operations stay in flight longer
  std::optional<Trip> trip;  // if it was scored in its loop

  [[nodiscard]] auto key() const {
    return std::tuple(cycles.normal, cycles.slow, fillers, lines, waitedEarly);
  }
};

Score scoreCode(const Region& region, const Code& code);

constexpr std::string_view kLosesWithFarSlowerMemory = "is estimated to lose when memory is far slower";

/// Empty if `candidate` may replace `written`. Else what is wrong with it, as in "is estimated to be slower".
std::string_view whyNotEarned(const Score& candidate, const Score& written, const Region& region,
                              const Rewrite& rewrite);

/// When operations from before a region are assumed to be done: they are about half way.
Cycles entryDoneAt(Queue queue, const TimingProfiles& timings);

}  // namespace asmopt
