// Checks the positional state: VGPR banks, reuse hints and clauses. A wrong bank on an instruction
// that is understood shows as a different register, so only code out of sight needs a check here.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "ir/clauses.h"
#include "ir/wave_modes.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

/// The bank setting on one path. Anything but an s_set_vgpr_msb sets both programs alike.
using Banks = uint16_t;
constexpr Banks kSetAlike = 256;

/// The setting after a run of padding.
Banks banksAfterPadding(std::span<const Instruction> padding, Banks banks) {
  for (const Instruction& item : padding)
    if (item.is(Trait::SetBanks)) banks = item.imm & 0xff;
  return banks;
}

class BankCheck {
 public:
  explicit BankCheck(Pairing& pairing) : pairing_(pairing), seen_(pairing.edges.size()) {}

  void run() {
    for (const Entry& entry : pairing_.entries) send(entry.edge, {0, 0});
    drain();
    // A jump that the parser could not follow may still lead to the rest.
    for (uint32_t node = 0; node < pairing_.before.nodes.size(); ++node) {
      if (seen_[node].empty()) send({.to = node}, {0, 0});
      drain();
    }
  }

 private:
  using Both = std::pair<Banks, Banks>;

  void drain() {
    while (!stack_.empty() && !pairing_.hasEnough()) {
      auto [node, banks] = stack_.back();
      stack_.pop_back();
      if (node < pairing_.before.nodes.size()) banks = walk(node, banks);
      for (const Edge& edge : pairing_.edges[node]) send(edge, banks);
    }
  }

  void send(const Edge& edge, Both banks) {
    banks = {edge.before.banks.value_or(banks.first), edge.after.banks.value_or(banks.second)};
    if (seen_[edge.to].insert(banks).second) stack_.emplace_back(edge.to, banks);
  }

  Both walk(uint32_t index, Both banks) {
    const Node& node = pairing_.before.nodes[index];
    const Block& block = pairing_.before.blockOf(node);
    for (uint32_t work = node.begin;; ++work) {
      banks = {banksAfterPadding(pairing_.before.paddingIn(index, work), banks.first),
               banksAfterPadding(pairing_.after.paddingIn(index, work), banks.second)};
      if (work == node.end) return banks;
      // The items that matter here are fences, so they have the same index in both programs.
      const Instruction& item = pairing_.before.workItem(work);
      const bool outOfSight =
          item.kind == ItemKind::Opaque || item.is(Trait::Call) || (item.is(Trait::Jump) && block.returns);
      if (outOfSight && banks.first != banks.second && rejected_.insert(work).second)
        pairing_.rejectPair(
            "MSB-ENC", work,
            fmt::format("{} runs with other VGPR banks", quoted(pairing_.after, pairing_.twinOf(work))));
      if (item.is(Trait::Call) && block.callees == kNone) banks = {0, 0};
      if (item.is(Trait::Setreg)) banks = {afterSetreg(item, banks.first), afterSetreg(item, banks.second)};
    }
  }

  static Banks afterSetreg(const Instruction& item, Banks banks) {
    const auto known = banksAfter(item, banks == kSetAlike ? std::nullopt : std::optional<uint8_t>(banks));
    return known ? *known : kSetAlike;
  }

  Pairing& pairing_;
  std::vector<std::set<Both>> seen_;
  std::vector<std::pair<uint32_t, Both>> stack_;
  std::set<uint32_t> rejected_;
};

/// The next matrix instruction in the node, or kNone.
uint32_t nextMatrix(const Outline& outline, const Node& node, uint32_t index) {
  for (++index; index < node.end; ++index)
    if (outline.workItem(index).is(Trait::Matrix)) return index;
  return kNone;
}

/// Why a hint on work `index` breaks RU-SAFE; empty if it does not.
std::string_view reuseFault(const Outline& outline, const Node& node, uint32_t index, Role role) {
  const uint32_t next = nextMatrix(outline, node, index);
  if (next == kNone) return "no matrix instruction follows in its block";
  const Instruction& first = outline.workItem(index);
  const Instruction& second = outline.workItem(next);
  if (first.signature != second.signature) return "the next matrix instruction has another opcode or format";
  const Operand* kept = first.find(role);
  const Operand* used = second.find(role);
  if (kept == nullptr || used == nullptr || kept->regs != used->regs)
    return "the next matrix instruction has another operand";
  for (; index < next; ++index)
    if (outline.workItem(index).kind == ItemKind::Opaque || outline.workItem(index).writes(kept->regs))
      return "the operand is written before its next use";
  return "";
}

bool hasHint(const Instruction& item, Role role) { return role == Role::MatrixA ? item.reuseA : item.reuseB; }

/// A hint that the original has with the same partner is the author's business.
bool isOriginalHint(const Pairing& pairing, const Node& node, uint32_t index, Role role) {
  const uint32_t old = pairing.toBefore[index];
  if (!hasHint(pairing.before.workItem(old), role) || reuseFault(pairing.before, node, old, role).empty())
    return false;
  const uint32_t oldNext = nextMatrix(pairing.before, node, old);
  return (oldNext == kNone ? kNone : pairing.toAfter[oldNext]) == nextMatrix(pairing.after, node, index);
}

std::vector<const Instruction*> membersOf(const Outline& outline, const Instruction& clause) {
  return clauseMembers(std::span(outline.program.items).subspan(outline.positionOf(clause)));
}

/// The padding of the original before the twin of the first work behind `clause`.
std::span<const Instruction> paddingOfOriginal(const Pairing& pairing, const Instruction& clause) {
  const uint32_t index = pairing.after.workFrom(pairing.after.positionOf(clause));
  return pairing.before.paddingBefore(index < pairing.toBefore.size() ? pairing.toBefore[index] : index);
}

}  // namespace

void checkBanks(Pairing& pairing) { BankCheck(pairing).run(); }

void checkReuseHints(Pairing& pairing) {
  const Outline& after = pairing.after;
  for (const Node& node : after.nodes) {
    for (uint32_t index = node.begin; index < node.end; ++index) {
      for (const Role role : {Role::MatrixA, Role::MatrixB}) {
        if (!hasHint(after.workItem(index), role)) continue;
        const std::string_view fault = reuseFault(after, node, index, role);
        if (fault.empty() || isOriginalHint(pairing, node, index, role)) continue;
        pairing.rejectPair(
            "RU-SAFE", pairing.toBefore[index],
            fmt::format("matrix_{}_reuse is stale: {}", role == Role::MatrixA ? 'a' : 'b', fault));
      }
    }
  }
}

std::vector<const Instruction*> findFaultyHints(const Outline& outline) {
  std::vector<const Instruction*> faulty;
  for (const Node& node : outline.nodes)
    for (uint32_t index = node.begin; index < node.end; ++index)
      for (const Role role : {Role::MatrixA, Role::MatrixB})
        if (hasHint(outline.workItem(index), role) && !reuseFault(outline, node, index, role).empty())
          faulty.push_back(&outline.workItem(index));
  for (const Instruction& clause : outline.program.items)
    if (clause.is(Trait::Clause) && clause.isInstruction() &&
        illegalClauseMember(membersOf(outline, clause)) != nullptr)
      faulty.push_back(&clause);
  return faulty;
}

void checkClauses(Pairing& pairing) {
  for (const Instruction& clause : pairing.after.program.items) {
    if (!clause.is(Trait::Clause) || !clause.isInstruction()) continue;
    const auto members = membersOf(pairing.after, clause);
    const Instruction* illegal = illegalClauseMember(members);
    if (illegal == nullptr) continue;
    const auto isOriginal = [&](const Instruction& old) {
      if (!sameOperation(old, clause)) return false;
      // What a malformed clause does is not defined, whatever its members.
      const auto oldMembers = membersOf(pairing.before, old);
      return illegalClauseMember(oldMembers) != nullptr || oldMembers.size() < clauseLength(old);
    };
    if (std::ranges::any_of(paddingOfOriginal(pairing, clause), isOriginal)) continue;
    pairing.reject("CL-ENC", &clause, pairing.originalNear(*illegal),
                   fmt::format("{} may not be in this clause", quotedWithLine(pairing.after, *illegal)));
  }
}

}  // namespace asmopt::validator
