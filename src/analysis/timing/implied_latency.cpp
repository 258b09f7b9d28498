#include "analysis/timing/implied_latency.h"

#include <cmath>

#include "analysis/timing/trip.h"

namespace asmopt {
namespace {

constexpr int kWidestFactor = 8;      // from the latency that was assumed
constexpr double kNoiseShare = 0.01;  // of a trip: stalls that differ by less imply nothing

bool waitsForMemory(const Instruction& item) {
  return std::ranges::any_of(
      std::array{Counter::Vm, Counter::Load, Counter::Store, Counter::Async, Counter::Tensor},
      [&item](Counter counter) { return item.waits.waitsOn(counter); });
}

bool waitsForLdsOnly(const Instruction& item) {
  return (item.waits.waitsOn(Counter::Lgkm) || item.waits.waitsOn(Counter::Ds)) && !waitsForMemory(item);
}

struct TracedLoop {
  Code code;
  LoopSetting setting;
  double trips = 0;
  double cycles = 0;  // of all trips
};

void fit(const Program& program, const Samples& samples, const TracedLoop& loop,
         bool (*isWait)(const Instruction&), int Timings::* field, TimingProfiles& timings) {
  double measured = 0;
  for (const Instruction* item : loop.code)
    if (isWait(*item))
      measured +=
          std::max(static_cast<double>(samples[item->id].cycles) / loop.trips - timings.normal.issue, 0.0);
  TimingProfiles trial = withConflictsAndRoles(timings, program);
  const auto stallWith = [&](int latency) {
    trial.normal.*field = latency;
    const std::vector<Simulator::Step> steps = Trip(loop.code, program, trial, loop.setting).trace();
    int stall = 0;
    for (size_t at = 0; at < steps.size(); ++at) stall += isWait(*loop.code[at]) ? steps[at].stallCycles : 0;
    return stall;
  };

  const int assumed = std::max(timings.normal.*field, 1);
  const double excess = measured - stallWith(assumed);
  // A wave that others hold up reaches its waits later, so its short stalls do not show a short latency.
  if (std::abs(excess) <= kNoiseShare * loop.cycles / loop.trips || (excess < 0 && loop.setting.waves > 1))
    return;
  // Of the latencies that explain the stalls, the one nearest to what was assumed.
  int near = assumed;
  int far = excess > 0 ? assumed * kWidestFactor : assumed / kWidestFactor;
  if (stallWith(far) == stallWith(near)) return;  // the waits are for something else
  while (std::abs(far - near) > 1) {
    const int middle = (near + far) / 2;
    ((measured - stallWith(middle)) * excess > 0 ? near : far) = middle;
  }
  timings.slowMemory.*field = static_cast<int>(int64_t{timings.slowMemory.*field} * far / assumed);
  timings.normal.*field = far;
}

}  // namespace

bool fitLatencies(const Program& program, const Samples& samples, TimingProfiles& timings) {
  const Cfg& cfg = cfgOf(program);
  TracedLoop longest;
  const std::vector<Loop>& loops = loopsOf(program);
  for (const Loop& loop : loops) {
    TracedLoop traced{codeOfTrip(program, cfg, loop), settingOf(program, loop, timings)};
    if (traced.code.empty() || !std::ranges::all_of(traced.code, &Instruction::isInstruction)) continue;
    traced.trips = static_cast<double>(samples[traced.code.back()->id].hits);
    for (const Instruction* item : traced.code)
      traced.cycles += static_cast<double>(samples[item->id].cycles);
    if (traced.trips > 0 && traced.cycles > longest.cycles) longest = std::move(traced);
  }
  if (longest.trips == 0) return false;
  fit(program, samples, longest, waitsForLdsOnly, &Timings::ldsLatency, timings);
  fit(program, samples, longest, waitsForMemory, &Timings::vmemLatency, timings);
  return true;
}

}  // namespace asmopt
