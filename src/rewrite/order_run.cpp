#include <algorithm>
#include <bit>

#include "rewrite/order_model.h"
#include "rewrite/region_score.h"

namespace asmopt {
namespace {

constexpr int kDrainWeight = 4;  // what is still in flight at the end of straight-line code counts a quarter

constexpr int kNearWaitDivisor = 4;

constexpr size_t streamSlot(Queue queue) {
  return queue <= Queue::Tensor ? 0 : queue == Queue::VmemReplay ? 1 : 2;
}

}  // namespace

OrderRun::OrderRun(const OrderModel& model)
    : model_(model),
      issue_(model.region().timings, units_),
      slot_(timing(model.region().timings, &Timings::issue)),
      bankSwitch_(timing(model.region().timings, &Timings::bankSwitch)),
      placed_(model.size()),
      countsWaitStates_(!model.region().program.target.has(Feature::ValuSlotHazards)),
      hasBanks_(model.region().program.target.has(Feature::VgprBanks)) {
  const Target target = model.region().program.target;
  for (const Queue queue : allOf<Queue>()) {
    streams_[queue].waitKind = waitGroupOf(counterOf(queue, target));
    streams_[queue].capacity = capacityOf(queue, target);
  }
  reset();
}

void OrderRun::reset() {
  const Region& region = model_.region();
  units_ = {};
  issue_ = IssueModel(region.timings, units_);
  std::ranges::fill(placed_, Placed{});
  lastWaits_ = {};
  pipes_ = {};
  lastDone_ = {};
  banks_ = {0xff, region.items.front().banks};
  slots_ = 0;
  tripStart_ = {};
  for (const Queue queue : allOf<Queue>()) {
    Stream& stream = streams_[queue];
    stream.atTripStart = 0;
    const bool inFlight = !region.surroundings.cyclic && region.surroundings.backlog.counts[queue].depth > 0;
    stream.reset(inFlight ? kDeepestCounter + 1 : 0,
                 inFlight ? entryDoneAt(queue, region.timings) : Cycles{});
  }
}

void OrderRun::resume(const OrderRun& other, std::span<const uint32_t> nodes) {
  units_ = other.units_;
  issue_.resume(other.issue_);
  for (const Queue queue : allOf<Queue>()) {
    Stream& stream = streams_[queue];
    // The times of a stream that nothing has joined are not read.
    if (other.streams_[queue].issued > 0)
      stream = other.streams_[queue];
    else
      static_cast<QueueCount&>(stream) = other.streams_[queue];
    stream.atTripStart = other.streams_[queue].atTripStart;
  }
  for (const uint32_t node : nodes) placed_[node] = other.placed_[node];
  pipes_ = other.pipes_;
  lastWaits_ = other.lastWaits_;
  lastDone_ = other.lastDone_;
  banks_ = other.banks_;
  slots_ = other.slots_;
  tripStart_ = other.tripStart_;
}

int OrderRun::numberOf(const OrderModel::Need& need) const {
  const Stream& stream = streams_[need.queue];
  if (need.queue == Queue::ValuPipes) {
    // Only younger instructions of the producer's own pipe raise the count, but it applies to all.
    const QueueCount& pipe = pipes_[model_.node(need.producer).pipe];
    const int inPipe = placed_[need.producer].inPipe;
    if (inPipe < pipe.finished) return kNever;
    return stream.issued - (need.needsZero ? 1 : std::min<int>(pipe.issued - inPipe, stream.capacity));
  }
  const int number = need.producer == kNone ? stream.atTripStart - 1 - need.entryLeft
                                            : placed_[need.producer].numbers[streamSlot(need.queue)];
  if (number < stream.finished) return kNever;
  if (need.queue == Queue::VmemReplay) {  // what has completed has been translated
    const Queue completion = model_.node(need.producer).completion;
    if (completion == Queue::Vmem && placed_[need.producer].numbers[0] < streams_[completion].finished)
      return kNever;
  }
  // No count is larger than the counter, so a wait for an old operation also waits for younger ones.
  return need.needsZero ? stream.issued - 1 : std::max(number, stream.issued - stream.capacity);
}

bool OrderRun::foldsIntoLastWait(const OrderModel::Need& need, int number) {
  const Stream& stream = streams_[need.queue];
  const LastWait& last = lastWaits_[stream.waitKind];
  if (need.queue > Queue::Tensor || need.needsZero || last.node == kNone) return false;
  // No latency of memory is certain, so a wait for it gives up only a little of its slack.
  const bool isNear =
      now() - last.time.normal <= model_.region().timings.normal.vmemLatency / kNearWaitDivisor;
  const bool isDone =
      later(stream.doneAt(number), last.time) == last.time && (need.queue == Queue::Lds || isNear);
  const bool finishedInInput =
      !writtenFinished_.empty() && number - stream.atTripStart < writtenFinished_[last.node][need.queue];
  if (!isDone && !finishedInInput) return false;
  if (earlyWaits_ == nullptr) return true;
  Promise promise{kNone, need.queue, static_cast<uint8_t>(std::max(stream.atTripStart - 1 - number, 0))};
  for (uint32_t index = 0; number >= stream.atTripStart && promise.producer == kNone; ++index) {
    const uint32_t candidate = ((need.producer == kNone ? 0 : need.producer) + index) % model_.size();
    if (model_.node(candidate).completion == need.queue && placed_[candidate].numbers[0] == number)
      promise.producer = candidate;
  }
  earlyWaits_->push_back({last.node, promise});
  return true;
}

void OrderRun::wait(uint32_t index) {
  unsigned kinds = 0;
  for (const OrderModel::Need& need : model_.node(index).needs) {
    const int number = numberOf(need);
    if (number == kNever) continue;
    Stream& stream = streams_[need.queue];
    if (!foldsIntoLastWait(need, number)) {
      kinds |= 1U << stream.waitKind;
      issue_.stallUntil(stream.doneAt(number));
    }
    stream.finished = number + 1;
    if (need.queue != Queue::ValuPipes) continue;
    for (QueueCount& pipe : pipes_)
      pipe.finished = std::max(pipe.finished, pipe.issued - (stream.issued - stream.finished));
  }
  for (; kinds != 0; kinds &= kinds - 1) {
    lastWaits_[static_cast<size_t>(std::countr_zero(kinds))] = {issue_.now(), index};
    issue_.spend(slot_);
    slots_ += countsWaitStates_ ? 1 : 0;
  }
}

void OrderRun::place(uint32_t index) {
  const OrderModel::Node& node = model_.node(index);
  placed_[index].reachedAt = time() - tripStart_;
  if (!node.needs.empty()) wait(index);
  int nops = 0;
  for (const OrderModel::Hazard& hazard : node.hazards)
    nops = std::max(nops, placed_[hazard.producer].slotAfter + hazard.distance - slots_);
  if (nops > 0) {
    slots_ += nops;
    for (; nops > 0; --nops)
      issue_.issue({.issue = slot_, .lane = countsWaitStates_ ? Lane::Filler : Lane::Valu});
  }
  if (hasBanks_) {
    const bool switches = ((banks_.value ^ node.banks.value) & banks_.mask & node.banks.mask) != 0;
    if (switches) issue_.spend(bankSwitch_);
    banks_ = switches ? node.banks
                      : BankNeed{static_cast<uint8_t>(banks_.mask | node.banks.mask),
                                 static_cast<uint8_t>(banks_.value | node.banks.value)};
  }
  for (const uint32_t input : node.inputs) issue_.stallUntil(placed_[input].done);

  const IssueModel::Issued issued = issue_.issue(node.cost);
  if (node.taken) issue_.spend(timing(model_.region().timings, &Timings::takenBranch));
  Placed& placed = placed_[index];
  slots_ += node.fillsSlot ? 1 : 0;
  placed.done = issued.done;
  placed.slotAfter = slots_;
  placed.issuedAt = issued.issue.normal - tripStart_.normal;
  if (node.completion != Queue::Count) {
    placed.numbers[0] = streams_[node.completion].join(issued.done);
    lastDone_ = later(lastDone_, issued.done);
    if (node.replayed) placed.numbers[1] = streams_[Queue::VmemReplay].join(issued.start + node.cost.busy);
    if (node.tracksSources)
      placed.numbers[2] = streams_[Queue::MemorySources].join(issued.start + node.cost.busy);
  } else if (node.tracksSources) {
    placed.numbers[2] = streams_[Queue::ValuPipes].join(issued.done);
    placed.inPipe = pipes_[node.pipe].join();
  }
}

OrderRun::Outlook OrderRun::outlook(uint32_t index) const {
  const OrderModel::Node& node = model_.node(index);
  int ready = now();
  unsigned kinds = 0;
  int waits = 0;
  for (const OrderModel::Need& need : node.needs) {
    const int number = numberOf(need);
    if (number == kNever) continue;
    const Stream& stream = streams_[need.queue];
    const Cycles done = stream.doneAt(number);
    ready = std::max(ready, done.normal);
    const Cycles waited = lastWaits_[stream.waitKind].time;
    if (later(done, waited) == waited || (kinds >> stream.waitKind & 1) != 0) continue;
    kinds |= 1U << stream.waitKind;
    ++waits;
  }
  int nops = 0;
  for (const OrderModel::Hazard& hazard : node.hazards)
    nops = std::max(nops, placed_[hazard.producer].slotAfter + hazard.distance - slots_ -
                              (countsWaitStates_ ? waits : 0));
  const bool switches = hasBanks_ && ((banks_.value ^ node.banks.value) & banks_.mask & node.banks.mask) != 0;
  const int overhead = waits * slot_.normal + (switches ? bankSwitch_.normal : 0);

  // A v_nop beside a WMMA waits for an open cycle, as a real VALU does: about every other one.
  const int nopCycles = slot_.normal * (countsWaitStates_ ? 1 : 2);
  int start = ready + nops * nopCycles + overhead;
  for (const uint32_t input : node.inputs) start = std::max(start, placed_[input].done.normal);
  start = issue_.acceptedAt(node.cost, {start, start}).normal;
  return {start - overhead, start + node.cost.issue.normal, switches};
}

void OrderRun::endTrip() {
  issue_.spend(timing(model_.region().timings, &Timings::takenBranch));
  tripStart_ = time();
  lastWaits_ = {};
  for (Stream& stream : streams_) stream.atTripStart = stream.issued;
}

void OrderRun::runTrip(std::span<const uint32_t> order) {
  const Cycles start = time();
  for (const uint32_t index : order) place(index);
  if (model_.region().surroundings.cyclic) endTrip();
  lastTrip_ = time() - start;
}

Cycles OrderRun::measure(std::span<const uint32_t> order, int warmUp) {
  reset();
  if (!model_.region().surroundings.cyclic) {
    runTrip(order);
    const Cycles rest = later(later(lastDone_, units_.matrixFree) - issue_.now(), {});
    return issue_.now() + Cycles{rest.normal / kDrainWeight, rest.slow / kDrainWeight};
  }
  for (; warmUp > 0; --warmUp) runTrip(order);
  runTrip(order);
  return lastTrip_;
}

Proposal OrderRun::propose(const Order& order, bool asWritten) {
  const Region& region = model_.region();
  if (asWritten) {
    EnumArray<Queue, QueueCount> written;
    written.fill({0, kNever});
    EnumArray<Queue, int> finished{};
    finished.fill(kNever);
    for (const Instruction& item : region.items) {
      for (const Queue queue : allOf<Queue>()) {
        const Counter counter = counterOf(queue, region.program.target);
        if (item.waits.waitsOn(counter)) written[queue].leave(item.waits[counter]);
        finished[queue] = written[queue].finished;
      }
      if (!item.isWork()) continue;
      const Queue queue = model_.node(static_cast<uint32_t>(writtenFinished_.size())).completion;
      writtenFinished_.push_back(finished);
      if (queue != Queue::Count) written[queue].join();
    }
    writtenFinished_.resize(model_.size(), finished);
  }
  Proposal proposal{order, {}};
  reset();
  for (int trip = region.surroundings.cyclic ? 2 : 0; trip > 0; --trip) runTrip(order);
  earlyWaits_ = &proposal.earlyWaits;
  runTrip(order);
  earlyWaits_ = nullptr;
  writtenFinished_.clear();
  return proposal;
}

}  // namespace asmopt
