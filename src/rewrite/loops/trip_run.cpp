#include "rewrite/loops/trip_run.h"

#include <bit>

#include "analysis/hardware/queue_model.h"

namespace asmopt::loops {

TripRun::TripRun(const TripGraph& graph)
    : graph_(graph),
      issue_(graph.timings, units_),
      slot_(timing(graph.timings, &Timings::issue)),
      countsWaitStates_(!graph.target.has(Feature::ValuSlotHazards)),
      records_(size_t{kMostTrips} * graph.size()) {}

void TripRun::reset() {
  units_ = {};
  issue_ = IssueModel(graph_.timings, units_);
  for (Stream& stream : streams_) {
    stream.entries.clear();
    stream.finished = 0;
  }
  slots_ = 0;
  lastKind_ = OpKind::Matrix;
}

TripRun::Needs TripRun::needsOf(uint32_t node, int trip, int caution) const {
  Needs needs;
  for (const TripGraph::Link& link : graph_.nodes[node].before) {
    if (link.trips > trip) continue;
    const Record& record = records_[static_cast<size_t>(trip - link.trips) * graph_.size() + link.node];
    if (link.slots != 0) needs.slot = std::max(needs.slot, record.slotAfter + link.slots);
    if (link.stalls) needs.results = later(needs.results, record.done);
    if (!link.onCompletion) continue;
    const TripGraph::Node& producer = graph_.nodes[link.node];
    const auto queue = static_cast<size_t>(producer.queue);
    const Cycles latency = producer.cost.latency;
    needs.arrival =
        std::max(needs.arrival, record.done.normal + (latency.slow - latency.normal) * caution / 16);
    needs.marks[queue] = std::max(needs.marks[queue], record.mark);
    needs.queues |= static_cast<uint8_t>(1U << queue);
  }
  return needs;
}

TripRun::Outlook TripRun::outlook(uint32_t node, const Needs& needs) const {
  const TripGraph::Node& own = graph_.nodes[node];
  bool waits = false;
  for (unsigned rest = needs.queues; rest != 0; rest &= rest - 1) {
    const auto queue = static_cast<size_t>(std::countr_zero(rest));
    waits |= needs.marks[queue] > streams_[queue].finished;
  }
  int start = waits ? std::max(now(), needs.arrival) + slot_.normal : now();
  // A v_nop beside a WMMA waits for an open cycle, as a real VALU does: about every other one.
  start += std::max(needs.slot - slots_ - (waits && countsWaitStates_ ? 1 : 0), 0) * slot_.normal *
           (countsWaitStates_ ? 1 : 2);
  if (switchesBanks(own.kind)) start += graph_.timings.normal.bankSwitch;
  start = std::max(start, needs.results.normal);
  start = issue_.acceptedAt(own.cost, {start, start}).normal;
  return {start, start + own.cost.issue.normal, waits};
}

void TripRun::wait(uint32_t node, int trip, const Needs& needs) {
  bool waits = false;
  for (unsigned rest = needs.queues; rest != 0; rest &= rest - 1) {
    const auto queue = static_cast<size_t>(std::countr_zero(rest));
    Stream& stream = streams_[queue];
    if (needs.marks[queue] <= stream.finished) continue;
    waits = true;
    const auto issued = static_cast<int>(stream.entries.size());
    const auto entry = [&stream](int mark) -> const Entry& {
      return stream.entries[static_cast<size_t>(mark - 1)];
    };
    stream.finished = graph_.nodes[entry(needs.marks[queue]).node].inOrder
                          ? std::max<int>(needs.marks[queue],
                                          issued + 1 - capacityOf(static_cast<Queue>(queue), graph_.target))
                          : issued;
    issue_.stallUntil(entry(stream.finished).done);
    while (stream.finished < issued && later(entry(stream.finished + 1).done, issue_.now()) == issue_.now())
      ++stream.finished;
    if (folds_ != nullptr)
      folds_->push_back({node, entry(stream.finished).node, trip - entry(stream.finished).trip});
  }
  if (!waits) return;
  issue_.spend(slot_);
  slots_ += countsWaitStates_ ? 1 : 0;
}

void TripRun::place(uint32_t node, int trip, const Needs& needs) {
  const TripGraph::Node& own = graph_.nodes[node];
  if (needs.queues != 0) wait(node, trip, needs);
  for (; slots_ < needs.slot; ++slots_)
    issue_.issue({.issue = slot_, .lane = countsWaitStates_ ? Lane::Filler : Lane::Valu});
  if (switchesBanks(own.kind)) issue_.spend(timing(graph_.timings, &Timings::bankSwitch));
  if (own.kind != OpKind::Scalar) lastKind_ = own.kind;
  issue_.stallUntil(needs.results);
  const IssueModel::Issued issued = issue_.issue(own.cost);
  if (node == graph_.last()) issue_.spend(timing(graph_.timings, &Timings::takenBranch));
  slots_ += own.fillsSlot ? 1 : 0;
  Record& record = records_[static_cast<size_t>(trip) * graph_.size() + node];
  record = {issued.done, slots_};
  if (own.queue == Queue::Count) return;
  std::vector<Entry>& entries = streams_[static_cast<size_t>(own.queue)].entries;
  record.done = later(issued.done, entries.empty() ? Cycles{} : entries.back().done);
  entries.push_back({record.done, node, trip});
  record.mark = static_cast<int16_t>(entries.size());
}

Cycles TripRun::measure(const Schedule& schedule, std::vector<Fold>* folds) {
  constexpr int kWarmUp = 2;
  constexpr int kPasses = kWarmUp + 2;
  reset();
  Cycles start;
  for (int pass = 0; pass < kPasses; ++pass) {
    if (pass == kWarmUp) start = issue_.now();
    if (pass + 1 == kPasses) folds_ = folds;
    for (const uint32_t node : schedule.order)
      if (const int trip = pass - schedule.stages[node]; trip >= 0) place(node, trip, needsOf(node, trip));
  }
  folds_ = nullptr;
  return issue_.now() - start;
}

}  // namespace asmopt::loops
