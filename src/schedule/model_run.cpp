#include "schedule/model_run.h"

#include <bit>

namespace asmopt {
namespace {

constexpr int kDrainWeight = 4;  // what is still in flight at the end of straight-line code counts a quarter
constexpr int kNearWaitDivisor = 4;

constexpr size_t streamSlot(Queue queue) {
  return queue <= Queue::Tensor ? 0 : queue == Queue::VmemReplay ? 1 : 2;
}

}  // namespace

ModelRun::ModelRun(const Model& model)
    : model_(model),
      slot_(timing(model.timings, &Timings::issue)),
      countsWaitStates_(!model.target.has(Feature::ValuSlotHazards)),
      state_{.issue = IssueModel(model.timings, state_.units), .banks = model.banksAtStart},
      saved_(state_),
      placed_(slotOf(0, model.cyclic ? kMostTrips : 1)) {
  for (const Queue queue : allOf<Queue>())
    streams_[queue] = {{},
                       model.inFlightAtStart.has(queue) ? entryDoneAt(queue, model.timings) : Cycles{},
                       waitGroupOf(counterOf(queue, model.target)),
                       capacityOf(queue, model.target)};
  reset();
}

void ModelRun::reset() {
  state_ = {.issue = IssueModel(model_.timings, state_.units), .banks = model_.banksAtStart};
  model_.inFlightAtStart.forEach(
      [this](Queue queue) { state_.counts[queue].finished = -kDeepestCounter - 1; });
}

/// The youngest operation that a wait for `need` finishes, or `kNever` if it needs none.
[[gnu::always_inline]] inline int ModelRun::numberOf(const Promise& need, int trip) const {
  if (need.trips > trip) return kNever;
  const QueueCount& count = state_.counts[need.queue];
  const int capacity = streams_[need.queue].capacity;
  int number = state_.atTripStart[need.queue] - 1 - need.entryLeft;
  if (need.producer != kNone) {
    const Placed& producer = placed_[slotOf(need.producer, trip - need.trips)];
    if (need.queue == Queue::ValuPipes) {
      // Only younger instructions of the producer's own pipe raise the count, but it applies to all.
      const QueueCount& pipe = state_.pipes[model_.nodes[need.producer].pipe];
      if (producer.inPipe < pipe.finished) return kNever;
      return count.issued - (need.needsZero ? 1 : std::min(pipe.issued - producer.inPipe, capacity));
    }
    // What has completed has been translated.
    if (need.queue == Queue::VmemReplay && model_.nodes[need.producer].completion == Queue::Vmem &&
        producer.numbers[0] < state_.counts[Queue::Vmem].finished)
      return kNever;
    number = producer.numbers[streamSlot(need.queue)];
  }
  if (number < count.finished) return kNever;
  // No count is larger than the counter, so a wait for an old operation also waits for younger ones.
  return need.needsZero ? count.issued - 1 : std::max(number, count.issued - capacity);
}

inline int ModelRun::join(Queue queue, Entry entry) {
  Stream& stream = streams_[queue];
  const int number = state_.counts[queue].join();
  entry.done = later(entry.done, stream.doneAt(number - 1));
  if (number == std::ssize(stream.entries)) stream.entries.emplace_back();
  stream.entries[static_cast<size_t>(number)] = entry;
  return number;
}

bool ModelRun::foldsIntoLastWait(const Promise& need, int number) {
  const Stream& stream = streams_[need.queue];
  const LastWait& last = state_.lastWaits[stream.waitKind];
  if (need.queue > Queue::Tensor || need.needsZero || last.node == kNone) return false;
  // No latency of memory is certain, so a wait for it gives up only a little of its slack.
  const bool isNear = now().normal - last.time.normal <= model_.timings.normal.vmemLatency / kNearWaitDivisor;
  const bool isDone =
      later(stream.doneAt(number), last.time) == last.time && (need.queue == Queue::Lds || isNear);
  const int inTrip = number - state_.atTripStart[need.queue];
  if (!isDone && (writtenFinished_.empty() || inTrip >= writtenFinished_[last.node][need.queue]))
    return false;
  if (earlyWaits_ == nullptr) return true;
  const Entry producer = number < 0 ? Entry{{}, kNone, 0} : stream.entries[static_cast<size_t>(number)];
  earlyWaits_->push_back(
      {last.node,
       {inTrip < 0 ? kNone : producer.node, need.queue, static_cast<uint8_t>(std::max(-1 - inTrip, 0))},
       producer.node,
       last.trip - producer.trip});
  return true;
}

void ModelRun::wait(uint32_t index, int trip) {
  unsigned kinds = 0;
  for (const Promise& need : model_.nodes[index].needs) {
    const int number = numberOf(need, trip);
    if (number == kNever) continue;
    if (!foldsIntoLastWait(need, number)) {
      kinds |= 1U << streams_[need.queue].waitKind;
      state_.issue.stallUntil(streams_[need.queue].doneAt(number));
    }
    QueueCount& count = state_.counts[need.queue];
    count.finished = number + 1;
    if (need.queue != Queue::ValuPipes) continue;
    for (QueueCount& pipe : state_.pipes) pipe.leave(count.issued - count.finished);
  }
  for (; kinds != 0; kinds &= kinds - 1) {
    state_.lastWaits[static_cast<size_t>(std::countr_zero(kinds))] = {now(), index, trip};
    state_.issue.spend(slot_);
    state_.slots += countsWaitStates_ ? 1 : 0;
  }
}

void ModelRun::place(uint32_t index, int trip) {
  const Model::Node& node = model_.nodes[index];
  IssueModel& issue = state_.issue;
  if (!node.needs.empty()) wait(index, trip);
  Cycles results;
  for (const Model::Link& link : node.delays) {
    if (link.trips > trip) continue;
    const Placed& producer = placed_[slotOf(link.node, trip - link.trips)];
    if (link.stalls) results = later(results, producer.done);
    for (; state_.slots < producer.slotAfter + link.slots; ++state_.slots)
      issue.issue({.issue = slot_, .lane = countsWaitStates_ ? Lane::Filler : Lane::Valu});
  }
  if (model_.switchesBanks && state_.banks.add(node.banks))
    issue.spend(timing(model_.timings, &Timings::bankSwitch));
  issue.stallUntil(results);

  const IssueModel::Issued issued = issue.issue(node.cost);
  Placed& placed = placed_[slotOf(index, trip)];
  placed.done = issued.done;
  placed.slotAfter = state_.slots += node.fillsSlot ? 1 : 0;
  if (node.completion != Queue::Count) {
    placed.numbers[0] = join(node.completion, {issued.done, index, trip});
    state_.lastDone = later(state_.lastDone, issued.done);
    if (node.replayed)
      placed.numbers[1] = join(Queue::VmemReplay, {issued.start + node.cost.busy, index, trip});
    if (node.tracksSources)
      placed.numbers[2] = join(Queue::MemorySources, {issued.start + node.cost.busy, index, trip});
  } else if (node.tracksSources) {
    placed.numbers[2] = join(Queue::ValuPipes, {issued.done, index, trip});
    placed.inPipe = state_.pipes[node.pipe].join();
  }
  const bool endsTrip = index == model_.last() && model_.cyclic;
  if (node.taken || endsTrip) issue.spend(timing(model_.timings, &Timings::takenBranch));
  if (!endsTrip) return;
  state_.lastWaits = {};
  for (const Queue queue : allOf<Queue>()) state_.atTripStart[queue] = state_.counts[queue].issued;
}

ModelRun::Readiness ModelRun::readinessOf(uint32_t index, int trip, int caution) const {
  Readiness readiness;
  for (const Promise& need : model_.nodes[index].needs) {
    const int number = numberOf(need, trip);
    if (number == kNever) continue;
    const Cycles latency = need.producer != kNone ? model_.nodes[need.producer].cost.latency : Cycles{};
    readiness.arrival = std::max(readiness.arrival, streams_[need.queue].doneAt(number).normal +
                                                        (latency.slow - latency.normal) * caution / 16);
    const auto bit = static_cast<uint16_t>(1U << static_cast<unsigned>(need.queue));
    int16_t& most = readiness.numbers[need.queue];
    if ((std::exchange(readiness.queues, readiness.queues | bit) & bit) == 0 || number > most)
      most = static_cast<int16_t>(number);
  }
  for (const Model::Link& link : model_.nodes[index].delays) {
    if (link.trips > trip) continue;
    const Placed& producer = placed_[slotOf(link.node, trip - link.trips)];
    readiness.slot = std::max(readiness.slot, producer.slotAfter + link.slots);
    if (link.stalls) readiness.results = std::max(readiness.results, producer.done.normal);
  }
  return readiness;
}

ModelRun::Outlook ModelRun::outlook(uint32_t index, const Readiness& readiness) const {
  const Model::Node& node = model_.nodes[index];
  bool waits = false;
  for (unsigned rest = readiness.queues; rest != 0; rest &= rest - 1) {
    const auto queue = static_cast<Queue>(std::countr_zero(rest));
    // What is done by the last wait needs none of its own.
    waits |=
        readiness.numbers[queue] >= state_.counts[queue].finished &&
        (queue != Queue::Lds || readiness.arrival > state_.lastWaits[streams_[queue].waitKind].time.normal);
  }
  int start = waits ? std::max(now().normal, readiness.arrival) + slot_.normal : now().normal;
  // A v_nop beside a WMMA waits for an open cycle, as a real VALU does: about every other one.
  start += std::max(readiness.slot - state_.slots - (waits && countsWaitStates_ ? 1 : 0), 0) * slot_.normal *
           (countsWaitStates_ ? 1 : 2);
  if (model_.switchesBanks && state_.banks.conflictsWith(node.banks))
    start += model_.timings.normal.bankSwitch;
  start = std::max(start, readiness.results);
  start = state_.issue.acceptedAt(node.cost, {start, start}).normal;
  return {start, start + node.cost.issue.normal, waits};
}

void ModelRun::runTrip(std::span<const uint32_t> order, int trip) {
  for (const uint32_t index : order) place(index, trip);
}

void ModelRun::runPass(const Schedule& schedule, int pass) {
  for (const uint32_t index : schedule.order)
    if (const int trip = pass - schedule.stages[index]; trip >= 0) place(index, trip);
}

Cycles ModelRun::measure(const Schedule& schedule, int trips) {
  reset();
  if (!model_.cyclic) {
    runPass(schedule, 0);
    const Cycles rest = later(later(state_.lastDone, state_.units.matrixFree) - now(), {});
    return now() + Cycles{rest.normal / kDrainWeight, rest.slow / kDrainWeight};
  }
  Cycles start;
  for (int pass = 0; pass < 2 * trips; ++pass) {
    if (pass == trips) start = now();
    runPass(schedule, pass);
  }
  return {(now() - start).normal / trips, (now() - start).slow / trips};
}

std::vector<EarlyWait> ModelRun::findEarlyWaits(const Schedule& schedule) {
  std::vector<EarlyWait> found;
  reset();
  for (int pass = 0, passes = model_.cyclic ? kMostTrips : 1; pass < passes; ++pass) {
    if (pass + 1 == passes) earlyWaits_ = &found;
    runPass(schedule, pass);
  }
  earlyWaits_ = nullptr;
  return found;
}

std::vector<EarlyWait> ModelRun::findEarlyWaitsAsWritten(std::span<const Instruction> items) {
  EnumArray<Queue, QueueCount> written;
  written.fill({0, kNever});
  EnumArray<Queue, int> finished{};
  finished.fill(kNever);
  for (const Instruction& item : items) {
    for (const Queue queue : item.is(Trait::Wait) ? queuesThatComplete() : std::span<const Queue>()) {
      if (const Counter counter = counterOf(queue, model_.target); item.waits.waitsOn(counter))
        written[queue].leave(item.waits[counter]);
      finished[queue] = written[queue].finished;
    }
    if (!item.isWork()) continue;
    if (const Queue queue = model_.nodes[writtenFinished_.size()].completion; queue != Queue::Count)
      written[queue].join();
    writtenFinished_.push_back(finished);
  }
  writtenFinished_.resize(model_.size(), finished);
  std::vector<EarlyWait> found = findEarlyWaits(model_.written());
  writtenFinished_.clear();
  return found;
}

}  // namespace asmopt
