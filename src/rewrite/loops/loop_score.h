// What a loop is estimated to take, and whether a new form of it earns its place.
#pragma once

#include <span>
#include <string_view>

#include "analysis/timing/trip.h"
#include "rewrite/loops/loop_site.h"

namespace asmopt::loops {

/// For `kMeasuredTrips` trips of one wave.
struct LoopScore {
  Cycles stated;  // with the waves that the descriptor allows, and with bank conflicts
  /// The launch may have fewer waves, and few waves hide conflicts. This is with one wave fewer, or with one
  /// in all if LDS is sized at launch, and without conflicts.
  int sparse = 0;
  int alone =
      0;  // in a hot loop, likewise with one wave, as at the end of a grid; a gain here counts for less
  SlowerMemory slowerMemory;

  [[nodiscard]] int64_t total() const {
    return int64_t{7} * (stated.normal + sparse) + int64_t{2} * stated.slow + alone / 4;
  }
};

class LoopScorer {
 public:
  LoopScorer(const Program& program, const PassContext& context, const ProgramAnalysis& known,
             const LoopSite& site);

  /// The usual way through a trip, as it will be once its gaps are closed. It does the work of so many
  /// `trips` of the input.
  [[nodiscard]] LoopScore score(std::span<const Instruction> trip, int trips = 1) const;
  void limitWaves(int waves);
  [[nodiscard]] int waves() const { return setting_.waves; }

 private:
  const Program& program_;
  const PassContext& context_;
  HardwareState start_;
  LoopSetting setting_;
  int sparseWaves_;
  bool isHot_;
};

/// Empty if `candidate` may replace `written`. It must gain in one case and lose in none. `overhead` is in
/// cycles, once for each run of the loop.
std::string_view whyNotEarned(const LoopScore& candidate, const LoopScore& written, double marginPercent,
                              int overhead);

}  // namespace asmopt::loops
