// Checks the order that registers do not explain: fences, barriers, and accesses that may overlap.
// One walk over the original keeps, for each kind of access, the one that comes latest in the result.
#include <fmt/core.h>

#include "verify/validator/checks.h"

namespace asmopt::validator {
namespace {

using enum Access;

constexpr Accesses kLoads{PlainLoad, CoherentLoad, GlobalSource};
constexpr Accesses kHeldByBarrier = kLdsSide | Accesses{CoherentLoad, GlobalWrite, ScratchWrite, Barrier};
constexpr Accesses kMemory = kLdsSide | kLoads | Accesses{GlobalWrite, ScratchRead, ScratchWrite};

bool isFence(const Instruction& item) {
  constexpr Traits kFences{Trait::Setreg,         Trait::Message,      Trait::Clock,
                           Trait::Sleep,          Trait::SideEffect,   Trait::CacheInvalidate,
                           Trait::CacheWriteback, Trait::CacheL1Flush, Trait::SetVskip,
                           Trait::IndexOn,        Trait::IndexOff};
  return !item.isInstruction() || item.pinned || item.isAny(kFences) || item.endsBlock();
}

struct OrderRules {
  bool loadsKeepToBarriers = false;
  /// Otherwise an LDS access may pass a fill, and `checkPromises` objects if the original finishes it first.
  bool accessesKeepBehindFills = false;
};

Concern concernOf(Accesses own, OrderRules rules) {
  Concern concern;
  const auto keepBehind = [&](Accesses later, Accesses earlier) {
    if (own.hasAny(later)) concern.always |= earlier;
  };
  const auto keepOrder = [&](Accesses one, Accesses other) {
    keepBehind(one, other);
    keepBehind(other, one);
  };
  keepOrder({GlobalWrite}, kLoads | Accesses{GlobalWrite});
  keepOrder({CoherentLoad}, {CoherentLoad});
  keepOrder({ScratchWrite}, {ScratchRead, ScratchWrite});
  keepOrder({Export}, {Export});
  keepOrder({Priority}, kMemory | Accesses{Priority});
  keepOrder({Barrier}, kHeldByBarrier);
  if (rules.loadsKeepToBarriers) keepOrder({Barrier}, {PlainLoad});

  if (own.has(Fill)) concern.inSameBuffer |= kLdsSide;
  if (own.has(LdsWrite)) concern.inSameBuffer |= {LdsRead, LdsWrite, Drain};
  if (own.hasAny({LdsRead, Drain})) concern.inSameBuffer.add(LdsWrite);
  if (own.hasAny(kLdsSide) && rules.accessesKeepBehindFills) concern.inSameBuffer.add(Fill);
  return concern;
}

void rejectCrossing(Pairing& pairing, std::string_view rule, uint32_t later, uint32_t earlier,
                    std::string_view why) {
  pairing.rejectPair(rule, later,
                     fmt::format("{} now comes before {}; {}", quoted(pairing.after, pairing.twinOf(later)),
                                 quotedWithLine(pairing.after, pairing.twinOf(earlier)), why));
}

/// Whether padding that is a fence itself stands directly before work `index`.
bool followsFixedPadding(const Outline& outline, uint32_t index) {
  return std::ranges::any_of(outline.paddingBefore(index), [&](const Instruction& item) {
    return outline.partOf(item) == Part::ModeSwitch || (item.pinned && item.isInstruction());
  });
}

bool checkFences(Pairing& pairing, const Node& node) {
  const Outline& before = pairing.before;
  // Nothing crosses the point before `index` exactly if the latest work ahead of it is at `index - 1`.
  uint32_t latest = node.begin;
  for (uint32_t index = node.begin + 1; index < node.end; ++index) {
    if (pairing.toAfter[index - 1] > pairing.toAfter[latest]) latest = index - 1;
    if (pairing.toAfter[latest] < index) continue;
    if (!isFence(before.workItem(index)) && !isFence(before.workItem(index - 1)) &&
        !followsFixedPadding(before, index))
      continue;
    uint32_t passed = index;
    while (pairing.toAfter[passed] > pairing.toAfter[latest]) ++passed;
    rejectCrossing(pairing, "fence", passed, latest,
                   "nothing may move across a fence, or code that is left alone");
    return false;
  }
  return true;
}

void checkAccesses(Pairing& pairing, const Node& node, OrderRules rules) {
  LatestAccesses earlier;
  for (uint32_t index = node.begin; index < node.end; ++index) {
    const Instruction& item = pairing.before.workItem(index);
    const Accesses own = accessesOf(item);
    if (own.empty()) continue;
    const LatestAccesses::Mark mark = earlier.latest(concernOf(own, rules), item.ldsBuffer);
    if (mark.operation != kNone && mark.when > pairing.toAfter[index]) {
      const Accesses both = own | accessesOf(pairing.before.workItem(mark.operation));
      if (both.hasAny({Barrier, Priority}))
        rejectCrossing(pairing, "barrier-order", index, mark.operation, "this access must stay on its side");
      else
        rejectCrossing(pairing, "memory-order", index, mark.operation, "both may touch the same bytes");
      return;
    }
    earlier.add(own, item.ldsBuffer, {pairing.toAfter[index], index});
  }
}

}  // namespace

void checkOrder(Pairing& pairing, std::span<const KernelFacts> kernels, const Policy& policy,
                Repairs repairs) {
  for (const uint32_t index : pairing.reorderedNodes) {
    const Node& node = pairing.before.nodes[index];
    const Block& block = pairing.before.blockOf(node);
    const KernelFacts& facts = kernels[block.function];
    const bool fillsAreAwaited =
        policy.memoryWaits == MemoryWaits::Auto ? !facts.hasWait : policy.memoryWaits != MemoryWaits::Keep;
    const OrderRules rules{.loadsKeepToBarriers = facts.storeReachesBarrier || block.inSubroutine,
                           .accessesKeepBehindFills = fillsAreAwaited && policy.repair && repairs.waits};
    if (checkFences(pairing, node)) checkAccesses(pairing, node, rules);
  }
}

}  // namespace asmopt::validator
