#include "verify/validator/accesses.h"

namespace asmopt::validator {
namespace {

Accesses memoryAccessesOf(const Instruction& item) {
  Accesses accesses;
  const bool writes = item.is(Trait::Store);
  if (item.isAny({Trait::Ds, Trait::Flat, Trait::AsyncArrive})) {
    if (item.is(Trait::Load)) accesses.add(Access::LdsRead);
    if (writes) accesses.add(Access::LdsWrite);
    if (!item.is(Trait::Flat)) return accesses;
  }
  if (item.is(Trait::LdsFill)) accesses.add(Access::Fill);
  if (item.is(Trait::LdsDrain)) accesses.add(Access::Drain);
  if (item.isAny({Trait::Scratch, Trait::Flat, Trait::Buffer}))
    accesses.add(writes ? Access::ScratchWrite : Access::ScratchRead);
  if (item.is(Trait::Scratch)) return accesses;
  if (writes)
    accesses.add(Access::GlobalWrite);
  else if (item.is(Trait::LdsFill))
    accesses.add(Access::GlobalSource);
  else
    accesses.add(item.is(Trait::Coherent) ? Access::CoherentLoad : Access::PlainLoad);
  return accesses;
}

void keepLater(LatestAccesses::Mark& kept, LatestAccesses::Mark mark) {
  if (mark.operation != kNone && (kept.operation == kNone || mark.when > kept.when)) kept = mark;
}

/// Marks the kernels in which some `second` can run after some `first`.
void markOrdered(const Outline& outline, const std::vector<Accesses>& accesses, Access first, Access second,
                 bool KernelFacts::* fact, std::vector<KernelFacts>& kernels) {
  const std::vector<Block>& blocks = outline.cfg.blocks;
  std::vector<bool> follows(blocks.size());
  std::vector<uint32_t> stack;
  const auto leave = [&](const Block& block) {
    for (const uint32_t next : block.successors) {
      if (!follows[next]) stack.push_back(next);
      follows[next] = true;
    }
  };
  for (const Node& node : outline.nodes)
    for (uint32_t index = node.begin; index < node.end; ++index)
      if (accesses[index].has(first)) leave(outline.blockOf(node));
  while (!stack.empty()) {
    const uint32_t index = stack.back();
    stack.pop_back();
    leave(blocks[index]);
  }
  for (const Node& node : outline.nodes) {
    bool seen = follows[node.block];
    for (uint32_t index = node.begin; index < node.end; ++index) {
      if (seen && accesses[index].has(second)) kernels[outline.blockOf(node).function].*fact = true;
      seen = seen || accesses[index].has(first);
    }
  }
}

}  // namespace

Accesses accessesOf(const Instruction& item) {
  if (!item.isInstruction() || item.is(Trait::Valu)) return {};
  if (item.is(Trait::Barrier)) return {Access::Barrier};
  if (item.is(Trait::SetPriority)) return {Access::Priority};
  if (item.is(Trait::Export)) return {Access::Export};
  if (item.isAny({Trait::CacheInvalidate, Trait::CacheWriteback, Trait::CacheL1Flush}))
    return {Access::CacheControl};
  return item.isAny({Trait::Load, Trait::Store}) ? memoryAccessesOf(item) : Accesses{};
}

void LatestAccesses::add(Accesses accesses, uint16_t ldsBuffer, Mark mark) {
  Marks& ofBuffer = ldsBuffer == 0 ? unnamed_ : named_[ldsBuffer];
  for (const Access access : allOf<Access>()) {
    if (!accesses.has(access)) continue;
    keepLater(all_[access], mark);
    keepLater(ofBuffer[access], mark);
  }
}

LatestAccesses::Mark LatestAccesses::latest(const Concern& concern, uint16_t ldsBuffer) const {
  const auto named = named_.find(ldsBuffer);
  Mark mark;
  for (const Access access : allOf<Access>()) {
    if (concern.always.has(access) || (ldsBuffer == 0 && concern.inSameBuffer.has(access))) {
      keepLater(mark, all_[access]);
    } else if (concern.inSameBuffer.has(access)) {
      keepLater(mark, unnamed_[access]);
      if (named != named_.end()) keepLater(mark, named->second[access]);
    }
  }
  return mark;
}

std::vector<KernelFacts> findKernelFacts(const Outline& outline) {
  std::vector<KernelFacts> kernels(outline.cfg.blocks.size());
  std::vector<Accesses> accesses(outline.work.size());
  constexpr Accesses kAnything{Access::GlobalWrite, Access::Barrier};
  Accesses ofSubroutines;
  for (const Node& node : outline.nodes) {
    const Block& block = outline.blockOf(node);
    for (uint32_t index = node.begin; index < node.end; ++index) {
      const Instruction& item = outline.workItem(index);
      const bool unseen = item.kind == ItemKind::Opaque || (item.is(Trait::Call) && block.callees == kNone);
      accesses[index] = unseen ? kAnything : accessesOf(item);
      if (block.inSubroutine) ofSubroutines |= accesses[index];
    }
  }
  for (const Node& node : outline.nodes)
    if (outline.blockOf(node).callees != kNone) accesses[node.end - 1] = ofSubroutines;
  for (const Block& block : outline.cfg.blocks) {
    KernelFacts& facts = kernels[block.function];
    if (block.entry == EntryKind::Function) facts.storeReachesBarrier = facts.barrierReachesStore = true;
    for (uint32_t position = block.begin; position < block.end && !facts.hasWait; ++position)
      facts.hasWait =
          outline.parts[position] == Part::Filler && outline.program.items[position].is(Trait::Wait);
  }
  markOrdered(outline, accesses, Access::GlobalWrite, Access::Barrier, &KernelFacts::storeReachesBarrier,
              kernels);
  markOrdered(outline, accesses, Access::Barrier, Access::GlobalWrite, &KernelFacts::barrierReachesStore,
              kernels);
  return kernels;
}

}  // namespace asmopt::validator
