// Checks the padding whose purpose no analysis can see, and which therefore has to stay: what is pinned
// or deliberate, what stands near opaque code, mode switches, moves of a register to itself, and the drain of
// xcnt before an access that may be volatile. Also checks that nothing came between glued instructions.
#include <fmt/core.h>

#include <algorithm>

#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

constexpr std::string_view kKeptPadding = "kept-padding";

using Items = std::span<const Instruction>;

/// A place in the result for a finding about the padding before work `index`.
const Instruction* placeBefore(const Outline& after, uint32_t index) {
  if (index < after.work.size()) return &after.workItem(index);
  return after.program.items.empty() ? nullptr : &after.program.items.back();
}

void rejectLoss(Pairing& pairing, uint32_t index, const Instruction& lost, std::string_view why) {
  pairing.reject(kKeptPadding, placeBefore(pairing.after, index), &lost,
                 fmt::format("{} is gone or has changed; {}", quoted(pairing.before, lost), why));
}

/// Work does not cross fixed padding, so it stands before the same index in both programs.
void checkFixedPadding(Pairing& pairing, uint32_t index) {
  const Items now = pairing.after.paddingBefore(index);
  auto next = now.begin();
  for (const Instruction& item : pairing.before.paddingBefore(index)) {
    const bool isModeSwitch = pairing.before.partOf(item) == Part::ModeSwitch;
    if (!item.isInstruction() || (!item.pinned && !isModeSwitch)) continue;
    next =
        std::find_if(next, now.end(), [&](const Instruction& other) { return sameOperation(item, other); });
    if (next++ != now.end()) continue;
    rejectLoss(pairing, index, item, isModeSwitch ? "it sets the scheduling mode" : "it is to be left alone");
    return;
  }
}

uint32_t nopsOf(const Outline& outline, Items padding, Trait kind) {
  uint32_t slots = 0;
  for (const Instruction& item : padding)
    if (item.is(kind)) slots += outline.issueSlotsOf(item);
  return slots;
}

void checkPaddingOfOpaque(Pairing& pairing, uint32_t index) {
  const Items old = pairing.before.paddingBefore(index);
  const Items now = pairing.after.paddingBefore(index);
  const WaitCounts waits = waitsOf(now);
  const auto shrank = [&](Trait kind) {
    return nopsOf(pairing.after, now, kind) < nopsOf(pairing.before, old, kind);
  };
  const bool fewerScalarNops = shrank(Trait::ScalarNop);
  const bool fewerVectorNops = shrank(Trait::VectorNop);
  const auto lost = std::ranges::find_if(old, [&](const Instruction& item) {
    return !isAtLeastAsTight(waits, item.waits) || (fewerScalarNops && item.is(Trait::ScalarNop)) ||
           (fewerVectorNops && item.is(Trait::VectorNop));
  });
  if (lost != old.end()) rejectLoss(pairing, index, *lost, "code near it is not understood");
}

/// Each deliberate filler is still there, and does at least as much.
void checkDeliberatePadding(Pairing& pairing, uint32_t index) {
  const Items now = pairing.after.paddingBefore(index);
  auto next = now.begin();
  for (const Instruction& item : pairing.before.paddingBefore(index)) {
    if (!pairing.before.deliberate[pairing.before.positionOf(item)]) continue;
    next = std::find_if(next, now.end(), [&](const Instruction& other) {
      if (item.is(Trait::Wait)) return other.is(Trait::Wait) && isAtLeastAsTight(other.waits, item.waits);
      return item.is(Trait::ScalarNop) ? other.is(Trait::ScalarNop) && other.imm >= item.imm
                                       : sameOperation(item, other);
    });
    if (next == now.end()) return rejectLoss(pairing, index, item, "no rule could rebuild it");
    ++next;
  }
}

/// Opaque code may be either end of a hazard, so within a hazard's reach no distance to it may change.
void checkNearOpaque(Pairing& pairing) {
  const uint32_t reach = pairing.before.program.target.info().hazardReach;  // work counts at least one
  const Outline& before = pairing.before;
  uint32_t checked = 0;
  for (const uint32_t opaque : before.opaqueWork) {
    const Node& node = before.nodes[before.landings[before.cfg.blockAt(before.work[opaque])].node];
    const uint32_t first = std::max({checked, node.begin, opaque - std::min(opaque, reach)});
    checked = std::min(node.end, opaque + reach + 1);
    for (uint32_t index = first; index < checked; ++index) {
      if (pairing.toAfter[index] != index) {
        pairing.rejectPair("fence", index,
                           fmt::format("{} has moved, close to code that is not understood",
                                       quoted(pairing.after, pairing.twinOf(index))));
        break;
      }
      if (index > node.begin || index == opaque) checkPaddingOfOpaque(pairing, index);
    }
    if (opaque + 1 == node.end) checkPaddingOfOpaque(pairing, node.end);
  }
}

std::vector<const Instruction*> instructionsOf(Items padding) {
  std::vector<const Instruction*> instructions;
  for (const Instruction& item : padding)
    if (item.isInstruction()) instructions.push_back(&item);
  return instructions;
}

bool isPinned(const Instruction* item) { return item->pinned; }

void checkGlued(Pairing& pairing, uint32_t index) {
  const uint32_t twin = pairing.toAfter[index];
  const auto old = instructionsOf(pairing.before.paddingBefore(index));
  const auto now = instructionsOf(pairing.after.paddingBefore(twin));
  // The chain of glued items that ends here may start within the padding.
  bool glued = true;
  bool same = true;
  size_t links = 0;
  for (; glued && same && links < old.size(); ++links) {
    const Instruction& link = *old[old.size() - 1 - links];
    same = links < now.size() && sameOperation(link, *now[now.size() - 1 - links]);
    glued = link.glued;
  }
  if (glued && same) same = now.size() == links && (index == 0 || pairing.toAfter[index - 1] + 1 == twin);
  if (!same)
    pairing.rejectPair("glued", index,
                       fmt::format("{} must directly follow the instruction that it followed",
                                   quoted(pairing.after, pairing.twinOf(index))));
}

/// The size of a pinned span may be part of an address that the parser could not follow.
void checkPinnedSpan(Pairing& pairing, uint32_t index) {
  const auto old = instructionsOf(pairing.before.paddingBefore(index));
  const auto now = instructionsOf(pairing.after.paddingBefore(index));
  if (now.size() > old.size() && std::ranges::all_of(old, &isPinned))
    pairing.reject(kKeptPadding, now.back(), &pairing.before.workItem(index),
                   "padding has come into code that is to be left alone");
}

/// XC-ATOM: whether an access is volatile cannot be seen in assembly.
void checkReplayDrain(Pairing& pairing, uint32_t index) {
  const auto drains = [](const Outline& outline, uint32_t work) {
    return waitsOf(outline.paddingBefore(work))[Counter::X] == 0;
  };
  if (drains(pairing.before, index) && !drains(pairing.after, pairing.toAfter[index]))
    pairing.rejectPair(
        "XC-ATOM", index,
        fmt::format("{} has lost its `s_wait_xcnt 0`", quoted(pairing.after, pairing.twinOf(index))));
}

struct SelfMove {
  std::pair<uint32_t, Reg> key;  // the node that it leads to, and its register
  const Instruction* item = nullptr;
};

std::vector<SelfMove> selfMovesOf(const Outline& outline) {
  std::vector<SelfMove> moves;
  for (uint32_t position = 0; position < outline.parts.size(); ++position) {
    if (outline.parts[position] != Part::SelfMove) continue;
    const Instruction& item = outline.program.items[position];
    moves.push_back(
        {{outline.landings[outline.cfg.blockAt(position)].node, item.operands()[0].regs.first}, &item});
  }
  std::ranges::stable_sort(moves, {}, &SelfMove::key);
  return moves;
}

void checkSelfMoves(Pairing& pairing) {
  const std::vector<SelfMove> now = selfMovesOf(pairing.after);
  auto next = now.begin();
  for (const SelfMove& move : selfMovesOf(pairing.before)) {
    while (next != now.end() && next->key < move.key) ++next;
    if (next != now.end() && next->key == move.key)
      ++next;
    else
      rejectLoss(pairing, pairing.before.workFrom(pairing.before.positionOf(*move.item)), *move.item,
                 "such a move works around a hazard");
  }
}

}  // namespace

void checkPadding(Pairing& pairing) {
  const Outline& before = pairing.before;
  for (uint32_t index = 0; index <= before.work.size(); ++index) {
    const Instruction* item = index < before.work.size() ? &before.workItem(index) : nullptr;
    if (item != nullptr && item->glued) checkGlued(pairing, index);
    if (item != nullptr && item->pinned && index > 0 && before.workItem(index - 1).pinned)
      checkPinnedSpan(pairing, index);
    if (!before.paddingBefore(index).empty()) {
      checkFixedPadding(pairing, index);
      checkDeliberatePadding(pairing, index);
      if (item != nullptr && item->is(Trait::Vmem) && item->isAny({Trait::Atomic, Trait::Coherent}))
        checkReplayDrain(pairing, index);
    }
  }
  checkNearOpaque(pairing);
  checkSelfMoves(pairing);
}

}  // namespace asmopt::validator
