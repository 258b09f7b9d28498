// Rule RU-SAFE: a WMMA may keep its A or B operand cached only if the next matrix instruction of the block
// is the same operation on the same physical registers, and nothing writes them in between.
#include "emit/reuse_hints.h"

#include <algorithm>

namespace asmopt {
namespace {

bool canReuse(std::span<const Instruction> fromFirst, const Instruction& next, Role role) {
  const Instruction& first = fromFirst.front();
  const Operand* kept = first.find(role);
  const Operand* used = next.find(role);
  if (first.signature != next.signature || kept == nullptr || used == nullptr || kept->regs != used->regs)
    return false;
  return std::ranges::none_of(fromFirst, [kept](const Instruction& item) { return item.writes(kept->regs); });
}

bool updateHints(Editor& editor, bool maySet) {
  const Program& program = editor.program();
  const auto endsSearch = [&program](const Instruction& item) {
    if (item.kind == ItemKind::Label) return program.labels[item.target].kind != LabelKind::Passive;
    return item.is(Trait::Matrix) || item.endsBlock() || !item.isInstruction();
  };
  if (!program.target.has(Feature::MatrixReuse)) return false;
  bool changed = false;
  for (auto first = program.items.begin(); first != program.items.end(); ++first) {
    if (!first->is(Trait::Reusable) || first->pinned || !first->isInstruction()) continue;
    const auto next = std::find_if(first + 1, program.items.end(), endsSearch);
    const bool paired = next != program.items.end() && next->isInstruction() && next->is(Trait::Matrix);
    const bool reuseA = paired && (maySet || first->reuseA) && canReuse({first, next}, *next, Role::MatrixA);
    const bool reuseB = paired && (maySet || first->reuseB) && canReuse({first, next}, *next, Role::MatrixB);
    if (reuseA == first->reuseA && reuseB == first->reuseB) continue;
    const auto position = static_cast<uint32_t>(first - program.items.begin());
    if (first->note == kNone)
      editor.setNote(position, reuseA || reuseB ? "the next matrix instruction reuses an operand [RU-SAFE]"
                                                : "no operand is sure to be reused [RU-SAFE]");
    editor.setReuseHints(position, reuseA, reuseB);
    changed = true;
  }
  return changed;
}

}  // namespace

bool clearUnsafeReuseHints(Editor& editor) { return updateHints(editor, false); }

bool setSafeReuseHints(Editor& editor) { return updateHints(editor, true); }

}  // namespace asmopt
