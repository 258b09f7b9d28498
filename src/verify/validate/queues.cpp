#include "verify/validate/queues.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace asmopt::validator {
namespace {

using Kind = Queue::Kind;

constexpr Accesses kFlatLdsSide = kLdsFlags | Accesses{Access::LdsRead, Access::LdsWrite};
constexpr Accesses kFlatMemorySide =
    kGlobalFlags | Accesses{Access::PlainLoad,   Access::CoherentLoad, Access::GlobalWrite,
                            Access::ScratchRead, Access::ScratchWrite, Access::CacheControl};

/// Source: the CDNA guides, "Data Dependency Resolution", and LLVM pull request 220694 for cache control.
Queue sharedQueueOf(const Instruction& item) {
  if (item.is(Trait::Vmem)) {
    const bool unordered = item.isAny({Trait::Flat, Trait::CountsInNoOrder});
    return {Counter::Vm, unordered ? Kind::Unordered : Kind::Ordered};
  }
  return {Counter::Lgkm, item.is(Trait::Ds) && !item.is(Trait::Gds) ? Kind::Ordered : Kind::Unordered};
}

/// Source: the CDNA5 guide, 5.7.1.
Queue splitQueueOf(const Instruction& item) {
  if (item.is(Trait::Tensor)) return {Counter::Tensor};
  if (item.isAny({Trait::Async, Trait::AsyncArrive}))
    return {Counter::Async, item.is(Trait::LdsDrain) ? Kind::OrderedDrains : Kind::Ordered};
  if (item.is(Trait::Ds)) return {Counter::Ds};
  if (item.is(Trait::Smem)) return {Counter::Km, Kind::Unordered};
  if (item.is(Trait::CacheWriteback)) return {Counter::Store};
  const bool returnsData = std::ranges::any_of(item.operands(), &Operand::written);
  return {returnsData || item.is(Trait::CacheInvalidate) ? Counter::Load : Counter::Store};
}

void addOpaqueTickets(Target target, std::vector<Ticket>& tickets) {
  for (const Counter counter : allOf<Counter>()) {
    if (counter >= Counter::X || !target.info().counters.has(counter)) continue;
    tickets.push_back({{counter, Kind::WithOpaque}, {Access::Unseen}});
    tickets.push_back({{counter, Kind::Unordered}, {Access::Unseen}});
  }
}

}  // namespace

void addUnknownTickets(Target target, std::vector<Ticket>& tickets) {
  const auto add = [&](Counter counter, Accesses accesses) {
    tickets.push_back({{counter, Kind::Unordered}, accesses});
  };
  if (!target.has(Feature::SplitCounters)) {
    add(Counter::Vm, {Access::PlainLoad, Access::GlobalWrite, Access::Fill});
    add(Counter::Lgkm, kFlatLdsSide);
    return;
  }
  add(Counter::Load, {Access::PlainLoad});
  add(Counter::Store, {Access::GlobalWrite});
  add(Counter::Ds, kFlatLdsSide);
  add(Counter::Async, {Access::Fill});
  add(Counter::Tensor, {Access::Fill});
}

void addTickets(const Outline& outline, const Instruction& item, std::vector<Ticket>& tickets) {
  const Target target = outline.program.target;
  if (item.kind == ItemKind::Opaque) return addOpaqueTickets(target, tickets);
  if (!item.isInstruction() || !item.isAny({Trait::Vmem, Trait::Ds, Trait::Smem}) || item.is(Trait::Prefetch))
    return;
  Accesses accesses = accessesOf(item);
  if (item.is(Trait::Flat)) {
    const Queue ldsQueue =
        !target.has(Feature::SplitCounters) ? Queue{Counter::Lgkm, Kind::Unordered} : Queue{Counter::Ds};
    tickets.push_back({ldsQueue, accesses & kFlatLdsSide});
    accesses = accesses & kFlatMemorySide;
  }
  const Queue queue = !target.has(Feature::SplitCounters) ? sharedQueueOf(item) : splitQueueOf(item);
  tickets.push_back({queue, accesses});
  if (queue.kind == Kind::Ordered && !outline.opaqueWork.empty())
    tickets.push_back({{queue.counter, Kind::WithOpaque}, {}});
}

QueueHistory::QueueHistory(const Outline& outline, const Node& node) {
  std::array<int32_t, Queue::kCount> firstUnfinished{};
  firstUnfinished.fill(std::numeric_limits<int32_t>::min());
  uint32_t work = node.begin;
  const auto finishAllBut = [&](Queue queue, int32_t count) {
    const int32_t serial = issued_[queue.index()] - count;
    if (serial <= firstUnfinished[queue.index()]) return;
    firstUnfinished[queue.index()] = serial;
    steps_.push_back({queue, serial, work});
  };
  const auto wait = [&](Counter counter, uint8_t count) {
    finishAllBut({counter, Kind::Ordered}, count);
    if (counter == Counter::Async) finishAllBut({counter, Kind::OrderedDrains}, count);
    if (!outline.opaqueWork.empty()) finishAllBut({counter, Kind::WithOpaque}, count);
    if (count == 0) finishAllBut({counter, Kind::Unordered}, 0);
  };

  std::vector<Ticket> tickets;
  for (const Instruction& item : itemsOf(outline.program, outline.blockOf(node))) {
    if (outline.partOf(item) != Part::Work) {
      for (const Counter counter : allOf<Counter>())
        if (counter < Counter::X && item.waits.waitsOn(counter)) wait(counter, item.waits[counter]);
      continue;
    }
    tickets.clear();
    addTickets(outline, item, tickets);
    for (const Ticket& ticket : tickets) {
      // Issue stalls rather than overflow a counter (wait-backpressure, CT-MAX).
      if (ticket.queue.kind == Kind::Ordered || ticket.queue.kind == Kind::OrderedDrains)
        finishAllBut(ticket.queue, counterCapacity(ticket.queue.counter) - 1);
      const int32_t serial = issued_[ticket.queue.index()]++;
      if (!ticket.accesses.empty()) issues_.push_back({work, serial, ticket});
    }
    ++work;
  }
  std::ranges::sort(steps_, {}, [](const Step& step) { return std::tie(step.queue, step.firstUnfinished); });
}

uint32_t QueueHistory::finishOf(Queue queue, int32_t serial) const {
  const auto step = std::ranges::partition_point(steps_, [&](const Step& candidate) {
    return std::tie(candidate.queue, candidate.firstUnfinished) <= std::tie(queue, serial);
  });
  return step != steps_.end() && step->queue == queue ? step->work : kNone;
}

uint8_t QueueHistory::youngerAtEnd(Queue queue, int32_t serial) const {
  if (queue.kind == Kind::Unordered) return 0;
  return static_cast<uint8_t>(
      std::min<int32_t>(issued_[queue.index()] - 1 - serial, counterCapacity(queue.counter)));
}

}  // namespace asmopt::validator
