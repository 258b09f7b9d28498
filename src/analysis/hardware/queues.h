// Which queues an instruction joins, and whether it keeps its place there.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/instruction.h"
#include "isa/chip.h"

namespace asmopt {

/// The queues that an instruction stays in until it completes.
inline Queues completionQueues(const Instruction& op, Target target) {
  using enum Trait;
  if (!op.isAny({Vmem, Ds, Smem, Export, CountedMessage, ScalarResultLate}) || op.is(Prefetch)) return {};
  if (op.is(Export)) return {Queue::Export};
  if (op.is(Gds)) return {Queue::Scalar, Queue::Export};
  if (op.is(Tensor)) return {Queue::Tensor};
  if (op.isAny({Async, AsyncArrive})) return {op.is(LdsDrain) ? Queue::AsyncStore : Queue::AsyncLoad};
  if (op.is(Ds)) return {Queue::Lds};
  if (!op.is(Vmem)) return {Queue::Scalar};
  if (!target.has(Feature::SplitCounters))
    return op.is(Flat) ? Queues{Queue::Vmem, Queue::Scalar} : Queues{Queue::Vmem};

  const bool returns = op.find(Role::Result) != nullptr || (op.is(CacheInvalidate) && !op.is(CacheWriteback));
  Queues queues{returns ? Queue::Vmem : Queue::Store};
  if (op.is(Flat)) queues.add(Queue::Lds);
  return queues;
}

/// Whether an operation keeps its place in a queue, so that it both counts for older ones and is proved
/// done by younger ones. Otherwise only a count of zero proves it done.
inline bool staysInOrder(const Instruction& op, Queue queue, Target target) {
  if (queue == Queue::Scalar || queue == Queue::Export) return false;
  // buffer_inv and buffer_wbl2 keep their place: LLVM pull requests 220694 and 178316.
  return target.has(Feature::SplitCounters) || !op.isAny({Trait::Flat, Trait::CountsInNoOrder});
}

/// Reads or writes LDS through the wave's own instruction stream.
inline bool accessesLds(const Instruction& op) {
  return op.is(Trait::Flat) ||
         (op.is(Trait::Ds) && !op.is(Trait::Gds) && op.isAny({Trait::Load, Trait::Store}));
}

constexpr bool areApart(uint16_t one, uint16_t other) { return one != 0 && other != 0 && one != other; }

/// False only where `lds=` annotations name different buffers, or the addresses prove it.
inline bool mayShareLds(const Instruction& one, const Instruction& other) {
  return !areApart(one.ldsBuffer, other.ldsBuffer) && !areApart(one.ldsClass.ever, other.ldsClass.ever);
}

/// The same, for two instructions of a block in one pass through it.
inline bool mayShareLdsInBlock(const Instruction& one, const Instruction& other) {
  return mayShareLds(one, other) && !areApart(one.ldsClass.inBlock, other.ldsClass.inBlock);
}

inline bool mayShareLdsWithAll(const Instruction& op) {
  return op.ldsBuffer == 0 && op.ldsClass == LdsClass{};
}

/// The point at which a wave tells the others that it has arrived.
inline bool signalsBarrier(const Instruction& op) {
  return op.is(Trait::Barrier) && !op.is(Trait::BarrierWait);
}

}  // namespace asmopt
