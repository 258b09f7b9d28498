#include "verify/validate/kernel_facts.h"

#include <algorithm>

namespace asmopt::validator {
namespace {

using enum Access;

constexpr Accesses kGlobalLoads{PlainLoad, CoherentLoad, GlobalSource};
constexpr Accesses kSharedMemory = kLdsSide | kGlobalLoads | Accesses{GlobalWrite};
constexpr Accesses kAnything = kSharedMemory | kFlagReads | kFlagWrites | Accesses{Barrier};

Accesses conflictsOf(Accesses accesses) {
  Accesses conflicts;
  if (accesses.hasAny({LdsWrite, Fill})) conflicts |= kLdsSide;
  if (accesses.hasAny({LdsRead, Drain})) conflicts |= {LdsWrite, Fill};
  // A coherent load may see what another workgroup wrote, and pass that on.
  if (accesses.hasAny({GlobalWrite, CoherentLoad})) conflicts |= kGlobalLoads;
  if (accesses.hasAny(kGlobalLoads | Accesses{GlobalWrite})) conflicts.add(GlobalWrite);
  return conflicts;
}

/// By work item. Code out of sight may do anything, and a call does what any subroutine does.
std::vector<Accesses> accessesOfWork(const Outline& outline) {
  std::vector<Accesses> accesses(outline.work.size());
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
  return accesses;
}

/// By block: the accesses that can run before it.
std::vector<Accesses> accessesBefore(const Outline& outline, const std::vector<Accesses>& accesses) {
  const std::vector<Block>& blocks = outline.cfg.blocks;
  std::vector<Accesses> own(blocks.size());
  for (const Node& node : outline.nodes)
    for (uint32_t index = node.begin; index < node.end; ++index) own[node.block] |= accesses[index];
  std::vector<Accesses> before(blocks.size());
  std::vector<uint32_t> stack;
  for (auto index = static_cast<uint32_t>(blocks.size()); index-- > 0;) stack.push_back(index);
  while (!stack.empty()) {
    const uint32_t index = stack.back();
    stack.pop_back();
    for (const uint32_t next : blocks[index].successors) {
      if (before[next].hasAll(before[index] | own[index])) continue;
      before[next] |= before[index] | own[index];
      stack.push_back(next);
    }
  }
  return before;
}

/// For each kind of access in a kernel, those that can run before one of that kind.
struct Precedence {
  EnumArray<Access, Accesses> before{};
  Accesses present;

  void add(Accesses own, Accesses earlier) {
    own.forEach([&](Access access) { before[access] |= earlier; });
    present |= own;
  }

  void fill(KernelFacts& facts) const {
    facts.barrierReachesStore = before[GlobalWrite].has(Barrier);
    for (const Accesses space : {kLdsFlags, kGlobalFlags})
      if (present.hasAll(space)) facts.flags |= space;
    (facts.flags & kFlagWrites).forEach([&](Access flag) { facts.acquired |= conflictsOf(before[flag]); });
    kSharedMemory.forEach([&](Access data) {
      if (before[data].hasAny(facts.flags & kFlagReads)) facts.released |= conflictsOf({data});
    });
  }
};

}  // namespace

std::vector<KernelFacts> findKernelFacts(const Outline& outline) {
  const std::vector<Accesses> accesses = accessesOfWork(outline);
  const std::vector<Accesses> before = accessesBefore(outline, accesses);
  std::map<uint32_t, Precedence> precedence;
  for (const Node& node : outline.nodes) {
    const Block& block = outline.blockOf(node);
    Precedence& kernel = precedence[block.function];
    if (outline.cfg.blocks[block.function].entry == EntryKind::Function) kernel.add(kAnything, kAnything);
    Accesses earlier = before[node.block];
    for (uint32_t index = node.begin; index < node.end; ++index) {
      if (accesses[index].empty()) continue;
      // A wave may poll for a fill, and a tensor load can be set to arrive at a barrier in LDS.
      if (outline.workItem(index).is(Trait::LdsFill)) kernel.add({LdsFlagWrite}, earlier | accesses[index]);
      const bool isSeveral = accesses[index].has(Barrier) && accesses[index].hasAny(kSharedMemory);
      kernel.add(accesses[index], isSeveral ? earlier | accesses[index] : earlier);
      earlier |= accesses[index];
    }
  }

  std::vector<KernelFacts> kernels(outline.cfg.blocks.size());
  for (const auto& [function, kernel] : precedence) kernel.fill(kernels[function]);
  for (const Block& block : outline.cfg.blocks)
    kernels[block.function].hasWait |= std::ranges::any_of(
        itemsOf(outline.program, block), [](const Instruction& item) { return item.is(Trait::Wait); });
  return kernels;
}

}  // namespace asmopt::validator
