// A faulty reuse hint or clause that the original has too is the author's business.
#include <fmt/core.h>

#include <algorithm>

#include "ir/clauses.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

/// From a matrix instruction up to the next one in its block, or to the block's end.
std::span<const Instruction> untilNextMatrix(const Outline& outline, const Instruction& first,
                                             const Instruction*& next) {
  const Instruction* end = outline.program.items.data() + outline.blockOf(first).end;
  const Instruction* found =
      std::find_if(&first + 1, end, [](const Instruction& item) { return item.is(Trait::Matrix); });
  next = found != end ? found : nullptr;
  return {&first, found};
}

/// Why the item's hint breaks RU-SAFE; empty if it does not, or has none.
std::string_view reuseFault(const Outline& outline, const Instruction& first, Role role,
                            const Instruction*& next) {
  if (!(role == Role::MatrixA ? first.reuseA : first.reuseB)) return "";
  const std::span<const Instruction> between = untilNextMatrix(outline, first, next);
  if (next == nullptr) return "no matrix instruction follows in its block";
  if (first.signature != next->signature) return "the next matrix instruction has another opcode or format";
  const Operand* kept = first.find(role);
  const Operand* used = next->find(role);
  if (kept == nullptr || used == nullptr || kept->regs != used->regs)
    return "the next matrix instruction has another operand";
  const auto writes = [&](const Instruction& item) {
    return outline.isWork(item) && (item.kind == ItemKind::Opaque || item.writes(kept->regs));
  };
  return std::ranges::any_of(between, writes) ? "the operand is written before its next use" : "";
}

void checkReuse(Pairing& pairing, const Instruction& item, Role role) {
  const Instruction* next = nullptr;
  const std::string_view fault = reuseFault(pairing.after, item, role, next);
  if (fault.empty()) return;
  const Instruction* old = pairing.partnerOf(item);
  const Instruction* oldNext = nullptr;
  if (old == nullptr || reuseFault(pairing.before, *old, role, oldNext).empty() ||
      oldNext != (next != nullptr ? pairing.partnerOf(*next) : nullptr))
    pairing.reject("RU-SAFE", &item, old,
                   fmt::format("matrix_{}_reuse is stale: {}", role == Role::MatrixA ? 'a' : 'b', fault));
}

std::vector<const Instruction*> membersOf(const Outline& outline, const Instruction& clause) {
  return clauseMembers(std::span(outline.program.items).subspan(outline.program.positionOf(clause)));
}

void checkClause(Pairing& pairing, const Instruction& clause) {
  const Instruction* illegal = illegalClauseMember(membersOf(pairing.after, clause));
  if (illegal == nullptr) return;
  // What a malformed clause does is not defined, whatever its members.
  const auto isMalformedTwin = [&](const Instruction& old) {
    if (!sameOperation(old, clause)) return false;
    const auto members = membersOf(pairing.before, old);
    return illegalClauseMember(members) != nullptr || members.size() < clauseLength(old);
  };
  const Instruction* behind = pairing.partnerNear(clause);
  if (std::ranges::none_of(
          behind != nullptr ? pairing.before.paddingBefore(*behind) : pairing.before.program.items,
          isMalformedTwin))
    pairing.reject("CL-ENC", &clause, pairing.partnerNear(*illegal),
                   quotedWithLine(pairing.after, *illegal) + " may not be in this clause");
}

}  // namespace

void checkHints(Pairing& pairing) {
  for (const Instruction& item : pairing.after.program.items) {
    if (item.reuseA) checkReuse(pairing, item, Role::MatrixA);
    if (item.reuseB) checkReuse(pairing, item, Role::MatrixB);
    if (item.is(Trait::Clause)) checkClause(pairing, item);
  }
}

}  // namespace asmopt::validator
