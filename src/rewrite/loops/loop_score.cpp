#include "rewrite/loops/loop_score.h"

#include <deque>

#include "analysis/timing/occupancy.h"
#include "rewrite/padder.h"
#include "rewrite/repair.h"

namespace asmopt::loops {

LoopScorer::LoopScorer(const Program& program, const PassContext& context, const ProgramAnalysis& known,
                       const LoopSite& site)
    : program_(program),
      context_(context),
      start_(known.rules, known.cfg.blocks[site.loop->head]),
      setting_(settingOf(program, *site.loop, known.loops, context.timings)),
      sparseWaves_(std::max(setting_.waves - 1, 1)),
      isHot_(site.loop->hot) {
  const Occupancy fit = occupancyOf(program, kernelOf(program, known.cfg.blocks[site.loop->head]));
  if (fit.ldsBytes == 0 && std::ranges::any_of(site.body, accessesLds)) sparseWaves_ = setting_.wavesInStep;
  if (!setting_.roles.empty()) sparseWaves_ = std::max(sparseWaves_, setting_.wavesInStep);
  sparseWaves_ = std::min(sparseWaves_, setting_.waves);
}

void LoopScorer::limitWaves(int waves) {
  setting_.waves = std::min(setting_.waves, std::max(waves, setting_.wavesInStep));
  sparseWaves_ = std::min(sparseWaves_, setting_.waves);
}

LoopScore LoopScorer::score(std::span<const Instruction> trip, int trips) const {
  HardwareState state = start_;
  Padder padder([this](const Gap& gap) { return isTolerated(gap, context_); });
  std::deque<Instruction> fillers;
  LoopSetting setting = setting_;
  Code code;
  for (int pass = 0; pass < 2; ++pass) {
    code.clear();
    setting.takenBranches.clear();
    for (size_t at = 0; at < trip.size(); ++at) {
      const Instruction& item = trip[at];
      if (!item.isInstruction()) continue;
      std::vector<Pad> pads;
      padder.pad(state, std::array{&item}, {}, pads);
      for (const Pad& pad : pads) code.push_back(&fillers.emplace_back(pad.filler));
      code.push_back(&item);
      state.advance(item);
      const size_t target = usualTarget(trip, at);
      if (target != at) setting.takenBranches.push_back(item.id);
      at = target;
    }
  }
  const Trip stated(code, program_, context_.timings, setting);
  const Cycles cycles = stated.cycles(setting.waves);
  const std::optional<Trip> clear = stated.withoutConflicts();
  const Trip& plain = clear ? *clear : stated;
  const int sparse =
      !clear && sparseWaves_ == setting.waves ? cycles.normal : plain.normalCycles(sparseWaves_);
  const int alone = sparseWaves_ == 1 || !isHot_ || !setting.roles.empty() ? sparse : plain.normalCycles(1);
  SlowerMemory slower = stated.withSlowerMemory(setting.waves);
  slower.cycles = {slower.cycles.normal / trips, slower.cycles.slow / trips};
  return {{cycles.normal / trips, cycles.slow / trips}, sparse / trips, alone / trips, slower};
}

std::string_view whyNotEarned(const LoopScore& candidate, const LoopScore& written, double marginPercent,
                              int overhead) {
  constexpr int kTripsToPayBack = 32;
  constexpr int kLoneWaveDiscount = 5;
  const int alone = (written.alone - candidate.alone) / kLoneWaveDiscount;
  const int stated = written.stated.normal - candidate.stated.normal;
  const int sparse = written.sparse - candidate.sparse;
  if (stated * 100.0 < written.stated.normal * marginPercent &&
      sparse * 100.0 < written.sparse * marginPercent && alone * 100.0 < written.alone * marginPercent)
    return "other registers and stages are estimated to gain less than the margin";
  if (stated < 0 || sparse < 0 || candidate.alone > written.alone ||
      candidate.stated.slow > written.stated.slow ||
      candidate.slowerMemory.losesTo(written.slowerMemory, stated))
    return "other registers and stages are estimated to lose with slower memory, or with another number of "
           "waves";
  if (std::max({stated, sparse, alone}) * kTripsToPayBack < overhead * kMeasuredTrips)
    return "the copies around it would cost more than its first trips gain";
  return "";
}

}  // namespace asmopt::loops
