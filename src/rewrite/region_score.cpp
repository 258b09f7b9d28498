#include "rewrite/region_score.h"

namespace asmopt {
namespace {

constexpr int kLeastSlotsGained = 4;  // outside loops

/// There can be fewer waves than the descriptor allows: LDS may be dynamic, or the grid small. More are
/// unlikely, so with them a change may lose, though a smaller share than it otherwise gains.
bool holdsWithOtherWaves(const Score& candidate, const Score& written, int waves) {
  constexpr double kNoise = 1.02;  // how waves fall in with each other is partly chance
  if (!candidate.trip || !written.trip) return true;
  const auto losesWith = [&](int fewer) {
    return candidate.trip->normalCycles(fewer) > written.trip->normalCycles(fewer);
  };
  if ((waves > 1 && losesWith(waves - 1)) || (waves > 2 && losesWith(1))) return false;
  const double speedup = written.cycles.normal / std::max<double>(candidate.cycles.normal, 1);
  return waves == kMostWaves || candidate.trip->normalCycles(waves + 1) <=
                                    written.trip->normalCycles(waves + 1) * std::max(speedup, kNoise);
}

/// Conflicts cost in full only while all SIMDs use LDS at once, and one wave alone hides two-way ones
/// (gluon).
bool holdsWithoutConflicts(const Score& candidate, const Score& written, int waves) {
  if (!candidate.trip || !written.trip) return true;
  const std::optional<Trip> after = candidate.trip->withoutConflicts();
  const std::optional<Trip> before = written.trip->withoutConflicts();
  return !after || !before || after->normalCycles(waves) <= before->normalCycles(waves);
}

/// A wait that has most of a trip to spare costs nothing until memory is far slower than usual.
bool holdsWithSlowerMemory(const Score& candidate, const Score& written, int waves) {
  if (!candidate.trip || !written.trip) return true;
  return !candidate.trip->withSlowerMemory(waves).losesTo(written.trip->withSlowerMemory(waves));
}

bool gainsEnough(int candidate, int written, const Region& region, const Rewrite& rewrite) {
  const int least = region.timings.normal.issue *
                    (region.inLoop || rewrite.acceptance == Acceptance::NoSlower ? 1 : kLeastSlotsGained);
  const int gain = written - candidate;
  return gain >= least && gain * 100.0 >= written * requiredPercent(region, rewrite);
}

/// Other waves may hide a gain, but only for as long as they are there. Those with roles always are.
bool gainsEnough(const Score& candidate, const Score& written, const Region& region, const Rewrite& rewrite) {
  if (gainsEnough(candidate.cycles.normal, written.cycles.normal, region, rewrite)) return true;
  const int fewer = region.setting.waves - 1;
  return fewer > 0 && region.setting.roles.empty() && candidate.trip && written.trip &&
         gainsEnough(candidate.trip->normalCycles(fewer), written.trip->normalCycles(fewer), region, rewrite);
}

}  // namespace

Cycles entryDoneAt(Queue queue, const TimingProfiles& timings) {
  if (queue > Queue::Tensor) return {};
  const auto field = queue == Queue::Lds      ? &Timings::ldsLatency
                     : queue == Queue::Scalar ? &Timings::smemLatency
                                              : &Timings::vmemLatency;
  const Cycles latency = timing(timings, field);
  return {latency.normal / 2, latency.slow / 2};
}

Score scoreCode(const Region& region, const Code& code) {
  const Target target = region.program.target;
  const Backlog& backlog = region.surroundings.backlog;
  Score score{.lines = code.size()};
  PromiseKeeper keeper(1, backlog, target);
  for (const Instruction* item : code) {
    if (item->is(Trait::Wait)) keeper.wait(item->waits);
    if (item->isFiller()) score.fillers += waitStatesOf(*item);
    if (!item->isWork()) continue;
    keeper.issue(0, *item);
    score.waitedEarly -= keeper.inFlight();
  }

  if (const LoopContext* loop = region.around) {
    Code trip = loop->before;
    trip.insert(trip.end(), code.begin(), code.end());
    trip.insert(trip.end(), loop->after.begin(), loop->after.end());
    score.cycles =
        score.trip.emplace(trip, region.program, region.timings, region.setting).cycles(region.setting.waves);
    return score;
  }
  Units units;
  Simulator simulator(region.program, region.timings, units);
  for (const Queue queue : allOf<Queue>())
    simulator.assumeInFlight(counterOf(queue, target), backlog.counts[queue].depth,
                             entryDoneAt(queue, region.timings));
  for (const Instruction* item : code) simulator.run(*item);
  score.cycles = simulator.now();
  score.drained = simulator.drained();
  return score;
}

std::string_view whyNotEarned(const Score& candidate, const Score& written, const Region& region,
                              const Rewrite& rewrite) {
  if (rewrite.acceptance == Acceptance::Always) return "";
  const Cycles gain = written.cycles - candidate.cycles;
  const Cycles drainGain = written.drained - candidate.drained;
  if (gain.normal < 0 || drainGain.normal < 0) return "is estimated to be slower";
  if (gain.slow < 0 || drainGain.slow < 0) return "is estimated to lose when memory is slower";

  const bool gains = rewrite.acceptance == Acceptance::NoSlower && candidate.fillers <= written.fillers
                         ? candidate.key() < written.key()
                         : gainsEnough(candidate, written, region, rewrite);
  if (!gains) return "is estimated to gain less than the margin";
  if (!holdsWithSlowerMemory(candidate, written, region.setting.waves)) return kLosesWithFarSlowerMemory;
  if (!holdsWithoutConflicts(candidate, written, region.setting.waves))
    return "is estimated to lose when bank conflicts are hidden";
  return holdsWithOtherWaves(candidate, written, region.setting.waves)
             ? ""
             : "is estimated to lose with one wave more or fewer";
}

}  // namespace asmopt
