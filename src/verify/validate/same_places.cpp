// The restriction that -O2 asks for: each block has the same work on the same registers, in any order.
// Nodes pair in text order, so the names of labels do not matter.
#include <fmt/core.h>

#include <algorithm>

#include "isa/hash.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

using Work = std::vector<const Instruction*>;

void listWork(const Outline& outline, size_t node, Work& work) {
  work.clear();
  for (const Instruction& item : itemsOf(outline.program, outline.cfg.blocks[outline.nodes[node]]))
    if (outline.isWork(item)) work.push_back(&item);
}

bool isSameWork(const Instruction* one, const Instruction* other) { return sameOperation(*one, *other); }

/// Equal operations pair in their order. Accesses to different LDS buffers may swap, so they pair by buffer.
std::vector<std::tuple<uint64_t, uint16_t, const Instruction*>> sortedByOperation(const Work& work) {
  std::vector<std::tuple<uint64_t, uint16_t, const Instruction*>> sorted;
  for (const Instruction* item : work) {
    uint64_t hash = item->signature + static_cast<uint64_t>(item->kind);
    for (const Operand& operand : item->operands())
      hash = mixHash(hash, uint64_t{operand.regs.first} << 16 | operand.regs.count);
    sorted.emplace_back(hash, item->ldsBuffer, item);
  }
  std::ranges::sort(sorted);
  return sorted;
}

/// The first register that two otherwise equal instructions name differently, for a wrong bank.
std::string registerDifference(const Instruction& original, const Instruction& changed) {
  if (original.signature != changed.signature || original.operandCount != changed.operandCount) return "";
  for (size_t i = 0; i < original.operandCount; ++i) {
    const RegRange was = original.operands()[i].regs;
    const RegRange is = changed.operands()[i].regs;
    if (was != is) return fmt::format(": it uses {} in place of {}", registerName(is), registerName(was));
  }
  return "";
}

void pairWork(Pairing& pairing, const Work& old, const Work& now) {
  if (std::ranges::equal(old, now, isSameWork)) {
    for (size_t at = 0; at < old.size(); ++at) pairing.pair(*now[at], *old[at]);
    return;
  }
  const auto left = sortedByOperation(old);
  const auto right = sortedByOperation(now);
  Work lost;
  Work added;
  for (auto l = left.begin(), r = right.begin(); l != left.end() || r != right.end();) {
    if (l != left.end() && r != right.end() && isSameWork(std::get<2>(*l), std::get<2>(*r)))
      pairing.pair(*std::get<2>(*r++), *std::get<2>(*l++));
    else if (r == right.end() || (l != left.end() && std::get<0>(*l) < std::get<0>(*r)))
      lost.push_back(std::get<2>(*l++));
    else
      added.push_back(std::get<2>(*r++));
  }
  if (lost.empty() && added.empty()) return;

  const auto inPlaceOf = [](const Work& unpaired, const Work& own, const Work& other) {
    const auto at = static_cast<size_t>(std::ranges::find(own, std::ranges::min(unpaired)) - own.begin());
    return other[std::min(at, other.size() - 1)];
  };
  const Instruction& original = *(lost.empty() ? inPlaceOf(added, now, old) : std::ranges::min(lost));
  const Instruction& changed = *(added.empty() ? inPlaceOf(lost, old, now) : std::ranges::min(added));
  const std::string code = quoted(pairing.after, changed);
  pairing.reject("same-instructions", &changed, &original,
                 added.empty()  ? "this block has lost " + quoted(pairing.before, original)
                 : lost.empty() ? code + " is not in the original's block"
                 : changed.kind == ItemKind::Opaque && original.isInstruction()
                     ? code + " can no longer be analysed"
                     : code + " differs from the original" + registerDifference(original, changed));
}

}  // namespace

void checkSamePlaces(Pairing& pairing) {
  const Outline& before = pairing.before;
  const Outline& after = pairing.after;
  const size_t common = std::min(before.nodes.size(), after.nodes.size());
  Work old;
  Work now;
  for (size_t node = 0; node < common && pairing.findings.empty(); ++node) {
    listWork(before, node, old);
    listWork(after, node, now);
    pairWork(pairing, old, now);
  }
  if (before.nodes.size() == after.nodes.size() || !pairing.findings.empty()) return;
  const auto firstExtra = [&](const Outline& outline) -> const Instruction* {
    const std::vector<Instruction>& items = outline.program.items;
    if (common < outline.nodes.size())
      return outline.workFrom(items[outline.cfg.blocks[outline.nodes[common]].begin]);
    return items.empty() ? nullptr : &items.back();
  };
  pairing.reject("same-graph", firstExtra(after), firstExtra(before),
                 common < after.nodes.size() ? "this code is not in the original"
                                             : "the code ends here, and the original goes on");
}

}  // namespace asmopt::validator
