#include "rewrite/loops/trip_scheduler.h"

#include <limits>
#include <queue>

namespace asmopt::loops {
namespace {

constexpr int kTop = Tactic::kTop;
constexpr int kFreePasses = 3;
constexpr int kUnit = 8;  // of the weights
constexpr EnumArray<OpKind, size_t> kConsidered{{4, 6, 2, 2, 1, 2, 3}};

/// 0 at level 0, and from there in even steps of the logarithm to `most`.
int scaled(int level, int most) {
  constexpr std::array<int, kTop + 1> kOf256{0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128, 181, 256};
  return most * kOf256.at(static_cast<size_t>(level)) / 256;
}

int blend(Cycles cycles, int caution) {
  return cycles.normal + (cycles.slow - cycles.normal) * caution / kTop;
}

/// The least time between two operations of a kind.
int intervalOf(const TripGraph& graph, const TripGraph::Node& node, const Tactic::Deadlines& plan) {
  const int inFlight = graph.timings.normal.dwordsInFlight;
  int least = std::max(node.cost.busy.normal, node.cost.issue.normal);
  if (inFlight != 0) least = std::max(least, node.cost.latency.normal * node.cost.dwords / inFlight);
  return least + std::max(graph.bound / graph.counts[node.kind] - least, 0) * plan.spacing[node.kind] / kTop;
}

/// The least time from the issue of `first` to that of the node which has the link.
int delayOf(const TripGraph& graph, const TripGraph::Link& link, int caution) {
  const Cost& cost = graph.nodes[link.node].cost;
  const int slot = graph.timings.normal.issue;
  if (link.onCompletion) return blend(cost.latency, caution) + slot;
  return std::max(cost.issue.normal + link.slots * slot, link.stalls ? cost.latency.normal : 0);
}

}  // namespace

TripScheduler::TripScheduler(const TripGraph& graph, Pressure limit, bool mayPipeline)
    : graph_(graph), limit_(limit), mayPipeline_(mayPipeline), run_(graph) {
  const Timings& timings = graph.timings.normal;
  int shadow = 0;
  for (const TripGraph::Node& node : graph.nodes)
    if (node.kind == OpKind::Matrix)
      shadow = std::max(shadow,
                        node.cost.busy.normal - std::max(node.cost.issue.normal, timings.memoryAfterMatrix));
  for (const TripGraph::Node& node : graph.nodes)
    unavoidable_.push_back(std::max(node.cost.issue.normal - shadow, 0));
}

void TripScheduler::findDeadlines(const Tactic::Deadlines& plan) {
  const int trips = mayPipeline_ ? 3 : 2;
  const uint32_t count = graph_.size();
  std::vector<int> urgency(static_cast<size_t>(trips) * count);  // the time from its issue to the end
  std::vector<uint32_t> waiting(urgency.size());
  std::priority_queue<std::pair<int, uint32_t>> ready;
  const auto offer = [&](size_t index) {
    const auto written =
        static_cast<int>((urgency.size() - index) * static_cast<size_t>(graph_.bound) / count);
    // Without pipelining, all of a later trip comes first.
    const int wall = mayPipeline_ ? 0 : static_cast<int>(index / count) << 28;
    ready.emplace(wall - urgency[index] * plan.byPath - written * (kTop - plan.byPath), index);
  };
  for (int trip = 0; trip < trips; ++trip) {
    for (uint32_t node = 0; node < count; ++node) {
      for (const TripGraph::Link& link : graph_.nodes[node].after)
        waiting[indexOf(node, trip)] += trip + link.trips < trips ? 1 : 0;
      if (waiting[indexOf(node, trip)] == 0) offer(indexOf(node, trip));
    }
  }
  EnumArray<OpKind, int> taken{};
  int issued = 0;
  int latest = 0;
  int wall = 0;
  for (size_t placed = 0; !ready.empty(); ++placed) {
    const uint32_t index = ready.top().second;
    ready.pop();
    const auto trip = static_cast<int>(index / count);
    const TripGraph::Node& node = graph_.nodes[index % count];
    if (!mayPipeline_ && placed == count) wall = latest;
    issued += node.cost.issue.normal * plan.issueShare;
    int& own = urgency[index] = std::max({urgency[index], issued / kTop, wall});
    if (node.kind != OpKind::Scalar)
      taken[node.kind] = own = std::max(own, taken[node.kind] + intervalOf(graph_, node, plan));
    latest = std::max(latest, own);
    for (const TripGraph::Link& link : node.before) {
      if (link.trips > trip) continue;
      const size_t earlier = indexOf(link.node, trip - link.trips);
      urgency[earlier] = std::max(urgency[earlier], own + delayOf(graph_, link, plan.caution));
      if (--waiting[earlier] == 0) offer(earlier);
    }
  }
  int64_t total = 0;
  deadlines_.resize(count);
  for (uint32_t node = 0; node < count; ++node) {
    deadlines_[node] = -urgency[node];
    total += urgency[node] - urgency[count + node];
  }
  period_ = std::max(static_cast<int>(total / count), graph_.timings.normal.issue);
  if (!mayPipeline_) return;
  // The branch lets the next trip in, so it is due when the trip before is done, and so is what it tests.
  deadlines_[graph_.last()] = std::ranges::max(deadlines_) - period_;
  for (uint32_t node = count; node-- > 0;)
    for (const TripGraph::Link& link : graph_.nodes[node].before)
      if (link.trips == 0 && graph_.nodes[link.node].kind == OpKind::Scalar &&
          graph_.nodes[node].kind == OpKind::Scalar)
        deadlines_[link.node] =
            std::min(deadlines_[link.node], deadlines_[node] - 2 * graph_.timings.normal.issue);
}

void TripScheduler::start() {
  run_.reset();
  for (std::vector<Ready>& list : ready_) list.clear();
  waiting_.assign(indexOf(0, kFreePasses + 1), 0);
  unread_.assign((kFreePasses + 2) * graph_.parcels.size(), 0);
  live_ = graph_.invariants;
  lastKind_ = OpKind::Scalar;
  for (int trip = 0; trip <= kFreePasses; ++trip)
    for (uint32_t node = 0; node < graph_.size(); ++node)
      for (const TripGraph::Link& link : graph_.nodes[node].before)
        waiting_[indexOf(node, trip)] += link.trips <= trip ? 1 : 0;
  for (size_t index = 0; index < graph_.parcels.size(); ++index) {
    const TripGraph::Parcel& parcel = graph_.parcels[index];
    unread_[index] = static_cast<uint16_t>(std::ranges::count(parcel.readers, 1, &TripGraph::Link::trips));
    if (unread_[index] > 0) live_ += parcel.size;
    for (size_t trip = 1; trip <= kFreePasses + 1; ++trip)
      unread_[trip * graph_.parcels.size() + index] = static_cast<uint16_t>(parcel.readers.size());
  }
}

void TripScheduler::release(uint32_t node, int trip) {
  const TripGraph::Node& own = graph_.nodes[node];
  if (trip > newest_ || own.glued || (node == graph_.last() && owed_ > 0)) return;
  if (trip == newest_ && ahead_ != nullptr && (*ahead_)[node] != 0) return;
  const int lead = node == graph_.last() ? -scaled(tactic_.lateness, period_) : leads_[own.kind];
  const Ready entry{deadlines_[node] + trip * period_ - lead, node, trip,
                    run_.needsOf(node, trip, tactic_.caution)};
  std::vector<Ready>& list = ready_[own.kind];
  list.insert(std::ranges::lower_bound(list, entry.key, std::greater{}, &Ready::key), entry);
}

TripScheduler::Choice TripScheduler::choose() const {
  int head = std::numeric_limits<int>::max();
  for (const std::vector<Ready>& list : ready_)
    if (!list.empty()) head = std::min(head, list.back().key);
  const int now = run_.now();
  const int matrixFree = std::max(run_.matrixFree(), now);
  const int reserve = tactic_.reserve * limit_.all / (4 * kTop);
  int matrixStart = std::numeric_limits<int>::max() / 2;  // the earliest at which one could
  Choice best{};
  int64_t lowest = std::numeric_limits<int64_t>::max();
  for (const OpKind kind : allOf<OpKind>()) {
    const std::vector<Ready>& list = ready_[kind];
    for (size_t index = list.size(); index-- > list.size() - std::min(list.size(), kConsidered[kind]);) {
      const Ready& entry = list[index];
      if (entry.key - head > reaches_[kind]) break;
      const Pressure growth = graph_.nodes[entry.node].growth;
      const Pressure after{live_.all + growth.all + reserve, live_.vgprOnly + growth.vgprOnly + reserve / 2};
      const bool crowds = (growth.all > 0 && after.all > limit_.all) ||
                          (growth.vgprOnly > 0 && after.vgprOnly > limit_.vgprOnly);
      if (crowds && entry.key > head) continue;
      const TripRun::Outlook outlook = run_.outlook(entry.node, entry.needs);
      if (kind == OpKind::Matrix) matrixStart = std::min(matrixStart, outlook.start);
      const int idle = kind == OpKind::Matrix
                           ? outlook.start - matrixFree
                           : outlook.end - std::max(matrixFree, std::min(matrixStart, outlook.end)) -
                                 unavoidable_[entry.node];
      const int64_t score = int64_t{kUnit} * (entry.key - head - (kind == lastKind_ ? habits_[kind] : 0)) +
                            int64_t{stallWeight_} * (outlook.start - now) +
                            int64_t{idleWeight_} * std::max(idle, 0) + (outlook.waits ? waitWeight_ : 0);
      if (score < lowest) {
        lowest = score;
        best = {kind, index};
      }
      if (outlook.start <= (kind == OpKind::Matrix ? matrixFree : now) && !outlook.waits) break;
    }
  }
  return best;
}

void TripScheduler::place(uint32_t node, int trip, const TripRun::Needs& needs, Schedule& out) {
  const TripGraph::Node& own = graph_.nodes[node];
  run_.place(node, trip, needs);
  out.order.push_back(node);
  if (trip == newest_) out.stages[node] = 0;
  if (own.kind != OpKind::Scalar) lastKind_ = own.kind;
  live_ += own.born;
  for (const auto& [parcel, trips] : own.parcels)
    if (--unread_[static_cast<size_t>(trip + 1 - trips) * graph_.parcels.size() + parcel] == 0)
      live_ -= graph_.parcels[parcel].size;
  for (const TripGraph::Link& link : own.after)
    if (trip + link.trips <= kFreePasses && --waiting_[indexOf(link.node, trip + link.trips)] == 0)
      release(link.node, trip + link.trips);
  const bool wasOwed = node != graph_.last() && (trip < newest_ || ahead_ != nullptr);
  // If this node has just freed the branch, `release` has passed it over, since it was still owed.
  if (wasOwed && --owed_ == 0 && waiting_[indexOf(graph_.last(), newest_)] == 0)
    release(graph_.last(), newest_);
}

void TripScheduler::runPass(int trip, const std::vector<uint8_t>* ahead, Schedule& out) {
  newest_ = trip;
  ahead_ = ahead;
  owed_ = static_cast<uint32_t>(std::ranges::count(out.stages, 1) +
                                (ahead != nullptr ? std::ranges::count(*ahead, 0) - 1 : 0));
  out.order.clear();
  out.stages.assign(graph_.size(), 1);
  for (uint32_t node = 0; node < graph_.size(); ++node)
    if (waiting_[indexOf(node, trip)] == 0) release(node, trip);
  while (out.order.empty() || out.order.back() != graph_.last()) {
    const auto [kind, index] = choose();
    const Ready entry = ready_[kind].at(index);
    ready_[kind].erase(ready_[kind].begin() + static_cast<ptrdiff_t>(index));
    place(entry.node, entry.trip, entry.needs, out);
    for (uint32_t next = entry.node + 1; next < graph_.size() && graph_.nodes[next].glued; ++next)
      place(next, entry.trip, run_.needsOf(next, entry.trip), out);
  }
}

Schedule TripScheduler::schedule(const Tactic& tactic) {
  if (deadlines_.empty() || tactic.deadlines != tactic_.deadlines) findDeadlines(tactic.deadlines);
  tactic_ = tactic;
  for (const OpKind kind : allOf<OpKind>()) {
    leads_[kind] = scaled(tactic.lead[kind], period_);
    reaches_[kind] = scaled(tactic.reach[kind], 2 * period_);
    habits_[kind] = scaled(tactic.habit[kind], 2 * period_);
  }
  // A weight of 1 trades a cycle that is lost against one of urgency.
  constexpr int kHeaviest = 512 * kUnit;
  stallWeight_ = scaled(tactic.stallWeight, kHeaviest);
  idleWeight_ = scaled(tactic.idleWeight, kHeaviest);
  waitWeight_ = scaled(tactic.waitWeight, kHeaviest) * graph_.timings.normal.issue;
  start();
  Schedule schedule{{}, std::vector<uint8_t>(graph_.size())};
  const int freePasses = mayPipeline_ ? kFreePasses : 0;
  for (int trip = 0; trip < freePasses; ++trip) runPass(trip, nullptr, schedule);
  const std::vector<uint8_t> stages = schedule.stages;
  for (int trip = freePasses; trip < std::max(freePasses + 1, 2); ++trip) runPass(trip, &stages, schedule);
  return schedule;
}

}  // namespace asmopt::loops
