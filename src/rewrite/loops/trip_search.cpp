#include "rewrite/loops/trip_search.h"

namespace asmopt::loops {
namespace {

constexpr size_t kKept = 4;
constexpr int kDrawn = 24;

/// The levels that can matter to this loop.
std::vector<int*> levelsOf(Tactic& tactic, const TripGraph& graph) {
  std::vector<int*> levels{&tactic.deadlines.byPath, &tactic.deadlines.caution, &tactic.deadlines.issueShare,
                           &tactic.stallWeight,      &tactic.idleWeight,        &tactic.waitWeight,
                           &tactic.caution,          &tactic.reserve,           &tactic.lateness};
  for (const OpKind kind : allOf<OpKind>()) {
    if (graph.counts[kind] == 0) continue;
    levels.insert(levels.end(), {&tactic.lead[kind], &tactic.reach[kind]});
    if (kind == OpKind::LdsRead || kind == OpKind::LdsWrite || kind == OpKind::Memory)
      levels.push_back(&tactic.deadlines.spacing[kind]);
    if (kind == OpKind::Packed || (graph.switchesBanks && kind != OpKind::Scalar))
      levels.push_back(&tactic.habit[kind]);
  }
  return levels;
}

}  // namespace

TripSearch::TripSearch(const TripGraph& graph, Pressure limit, bool mayPipeline)
    : graph_(graph), limit_(limit), scheduler_(graph, limit, mayPipeline), run_(graph) {}

int64_t TripSearch::costOf(const Schedule& schedule) {
  const Cycles twoTrips = run_.measure(schedule);
  const Pressure peak = pressureOf(graph_, schedule);
  const int64_t time = (int64_t{7} * twoTrips.normal + twoTrips.slow) / 2;
  // Among equals, fewer registers leave the allocator more room to avoid hazards.
  return time + time * peak.beyond(limit_) / 32 + time * peak.all / (int64_t{128} * limit_.all);
}

void TripSearch::tryTactic(const Tactic& tactic) {
  Found found{0, scheduler_.schedule(tactic), tactic};
  found.cost = costOf(found.schedule);
  const auto place = std::ranges::lower_bound(best_, found.cost, {}, &Found::cost);
  // A tactic that does as well takes the place, so that the search drifts over a plateau.
  if (place != best_.end() && place->cost == found.cost) {
    *place = std::move(found);
    return;
  }
  best_.insert(place, std::move(found));
  if (best_.size() > kKept) best_.pop_back();
}

Tactic TripSearch::drawn() {
  Tactic tactic;
  tactic.reach.fill(12);
  tactic.deadlines.spacing = {{0, 0, 0, 8, 8, 8, 0}};
  if (tried_ == 0) return tactic;
  for (int* level : levelsOf(tactic, graph_))
    if (random_.below(2) == 0) *level = std::clamp(*level + random_.between(-8, 8), 0, Tactic::kTop);
  return tactic;
}

Tactic TripSearch::varied(Tactic tactic) {
  const std::vector<int*> levels = levelsOf(tactic, graph_);
  for (int changes = random_.between(1, 4); changes > 0; --changes) {
    int& level = *levels[random_.below(static_cast<uint32_t>(levels.size()))];
    level = random_.below(2) == 0 ? random_.between(0, Tactic::kTop)
                                  : std::clamp(level + random_.between(-3, 3), 0, Tactic::kTop);
  }
  return tactic;
}

void TripSearch::run(int tries) {
  for (; tries > 0; --tries, ++tried_) {
    const uint32_t parent = random_.below(2) == 0 ? 0 : random_.below(static_cast<uint32_t>(best_.size()));
    tryTactic(tried_ < kDrawn ? drawn() : varied(best_[parent].tactic));
  }
}

void TripSearch::tighten(int registers) {
  const Pressure peak = pressureOf(graph_, best_.front().schedule);
  // Whichever limit is nearer has been the obstacle.
  if (limit_.vgprOnly - peak.vgprOnly < limit_.all - peak.all)
    limit_.vgprOnly = std::min(limit_.vgprOnly, peak.vgprOnly) - registers;
  else
    limit_.all = std::max(std::min(limit_.all, peak.all) - registers, 1);
  for (Found& found : best_) found.cost = costOf(found.schedule);
  std::ranges::stable_sort(best_, {}, &Found::cost);
}

}  // namespace asmopt::loops
