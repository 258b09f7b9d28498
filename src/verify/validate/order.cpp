// Checks the order that registers do not explain: fences, barriers, and accesses that may overlap.
// One walk over the original keeps, for each kind of access, the one that comes latest in the result.
#include <fmt/core.h>

#include <map>

#include "ir/intent.h"
#include "verify/validate/checks.h"
#include "verify/validate/concerns.h"
#include "verify/validate/queues.h"

namespace asmopt::validator {
namespace {

using enum Access;

void rejectCrossing(Pairing& pairing, std::string_view rule, uint32_t later, uint32_t earlier,
                    std::string_view why) {
  pairing.rejectPair(rule, later,
                     fmt::format("{} now comes before {}; {}", quoted(pairing.after, pairing.twinOf(later)),
                                 quotedWithLine(pairing.after, pairing.twinOf(earlier)), why));
}

/// Whether padding that is a fence itself stands directly before work `index`.
bool followsFixedPadding(const Outline& outline, uint32_t index) {
  return std::ranges::any_of(outline.paddingBefore(index), [&](const Instruction& item) {
    return outline.partOf(item) == Part::ModeSwitch || (item.pinned && item.isInstruction()) ||
           outline.deliberate[outline.positionOf(item)];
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

void checkAccesses(Pairing& pairing, const Node& node, OrderRules rules, const KernelFacts& facts) {
  LatestAccesses earlier;
  for (uint32_t index = node.begin; index < node.end; ++index) {
    const Instruction& item = pairing.before.workItem(index);
    const Accesses own = accessesOf(item);
    if (own.empty()) continue;
    const auto passed = [&](const Concern& concern) {
      const LatestAccesses::Mark mark = earlier.latest(concern, LdsName::of(item));
      return mark.when > pairing.toAfter[index] ? mark.operation : kNone;
    };
    if (const uint32_t other = passed(orderConcernOf(own, rules)); other != kNone) {
      if ((own | accessesOf(pairing.before.workItem(other))).hasAny({Barrier, Priority}))
        return rejectCrossing(pairing, "barrier-order", index, other, "this access must stay on its side");
      return rejectCrossing(pairing, "memory-order", index, other, "both may touch the same bytes");
    }
    if (const uint32_t other = passed(flagOrderConcernOf(own, facts)); other != kNone)
      return rejectCrossing(pairing, "memory-order", index, other,
                            "one of them may be an acquire or a release");
    earlier.add(own, LdsName::of(item), {pairing.toAfter[index], index});
  }
}

/// Where s_setvskip may skip an operation, a wait stays in place (`findDeliberatePadding`). It then finishes
/// the same operations, whichever are skipped, if those of each counter keep their order.
void checkCounterOrder(Pairing& pairing, const Node& node) {
  std::map<Counter, uint32_t> latest;
  std::vector<Ticket> tickets;
  for (uint32_t index = node.begin; index < node.end; ++index) {
    const Instruction& item = pairing.before.workItem(index);
    if (!item.mode.countsInDoubt || !item.isInstruction()) continue;
    tickets.clear();
    addTickets(pairing.before, item, tickets);
    for (const Ticket& ticket : tickets) {
      uint32_t& previous = latest.try_emplace(ticket.queue.counter, index).first->second;
      if (pairing.toAfter[previous] > pairing.toAfter[index])
        return rejectCrossing(pairing, "wait-vskip", index, previous,
                              "a later count may depend on their order");
      previous = index;
    }
  }
}

void checkPartialBarriers(Pairing& pairing, const Node& node) {
  for (uint32_t barrier = node.begin; barrier < node.end; ++barrier) {
    const Instruction& mask = pairing.before.workItem(barrier);
    for (uint32_t index = node.begin; isPartialBarrier(mask) && index < node.end; ++index) {
      const Instruction& item = pairing.before.workItem(index);
      if ((index < barrier) == (pairing.toAfter[index] < pairing.toAfter[barrier]) || mayCross(item, mask))
        continue;
      return rejectCrossing(pairing, "fence", std::max(index, barrier), std::min(index, barrier),
                            "the mask of the sched_barrier does not let it cross");
    }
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
    const OrderRules rules{.accessesKeepBehindFills = fillsAreAwaited && policy.repair && repairs.waits};
    if (!checkFences(pairing, node)) continue;
    checkAccesses(pairing, node, rules, facts);
    checkCounterOrder(pairing, node);
    checkPartialBarriers(pairing, node);
  }
}

}  // namespace asmopt::validator
