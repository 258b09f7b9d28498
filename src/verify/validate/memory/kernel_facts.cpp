#include "verify/validate/memory/kernel_facts.h"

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

/// By position. Code out of sight may do anything, and a call does what any subroutine does.
std::vector<Accesses> accessesOfItems(const Outline& outline) {
  std::vector<Accesses> accesses;
  Accesses ofSubroutines;
  for (const Instruction& item : outline.program.items) {
    accesses.push_back(outline.program.leadsOutOfSight(item) ? kAnything : accessesOf(item));
    if (item.inSubroutine) ofSubroutines |= accesses.back();
  }
  for (const Block& block : outline.cfg.blocks)
    if (block.callees != kNone) accesses[block.end - 1] = ofSubroutines;
  return accesses;
}

/// By block: the accesses that can run before it.
std::vector<Accesses> accessesBefore(const Outline& outline, const std::vector<Accesses>& accesses) {
  const std::vector<Block>& blocks = outline.cfg.blocks;
  std::vector<Accesses> own(blocks.size());
  for (size_t index = 0; index < blocks.size(); ++index)
    for (uint32_t at = blocks[index].begin; at < blocks[index].end; ++at) own[index] |= accesses[at];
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
    facts.usesLds = present.hasAny(kLdsSide);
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
  const std::vector<Accesses> accesses = accessesOfItems(outline);
  const std::vector<Accesses> before = accessesBefore(outline, accesses);
  std::map<uint32_t, Precedence> precedence;
  std::vector<KernelFacts> kernels(outline.cfg.blocks.size());
  for (size_t number = 0; number < outline.cfg.blocks.size(); ++number) {
    const Block& block = outline.cfg.blocks[number];
    Precedence& kernel = precedence[block.function];
    if (outline.cfg.blocks[block.function].entry == EntryKind::Function) kernel.add(kAnything, kAnything);
    Accesses earlier = before[number];
    for (uint32_t index = block.begin; index < block.end; ++index) {
      const Instruction& item = outline.program.items[index];
      kernels[block.function].hasWait |= item.is(Trait::Wait);
      if (accesses[index].empty()) continue;
      // A wave may poll for a fill, and a tensor load can be set to arrive at a barrier in LDS.
      if (item.is(Trait::LdsFill)) kernel.add({LdsFlagWrite}, earlier | accesses[index]);
      const bool isSeveral = accesses[index].has(Barrier) && accesses[index].hasAny(kSharedMemory);
      kernel.add(accesses[index], isSeveral ? earlier | accesses[index] : earlier);
      earlier |= accesses[index];
    }
  }

  for (const auto& [function, kernel] : precedence) kernel.fill(kernels[function]);
  return kernels;
}

}  // namespace asmopt::validator
