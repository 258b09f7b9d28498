// Packed f32 cannot run beside an MFMA, while its two halves can, and give the same bits. The loop is
// searched both ways, since splitting takes more issue slots.
#include "ir/forms/spelling.h"
#include "isa/table/relatives.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

/// The two halves of a packed f32 instruction. Empty if it cannot be split.
std::vector<Instruction> splitPacked(Editor& editor, const Instruction& item) {
  if (!item.is(Trait::PackedF32) || !editor.program().target.has(Feature::PackedF32WaitsForMatrix) ||
      unpacked(item.opcode->mnemonic).empty())
    return {};
  const Spelling whole = spellingsOf(item).front();
  if (!whole.modifiers.hasOnly({"op_sel", "op_sel_hi", "neg_lo", "neg_hi"})) return {};
  std::vector<Spelling> halves;
  for (const bool high : {false, true}) {
    Spelling& half = halves.emplace_back(
        Spelling{findBareOpcode(editor.program().target.chip, unpacked(whole.opcode->mnemonic)),
                 {},
                 whole.operandCount,
                 whole.operandStorage});
    // Bit 0 stands for the result.
    const uint32_t upper =
        (high ? whole.modifiers.valueOf("op_sel_hi", ~0U) : whole.modifiers.valueOf("op_sel", 0)) << 1U |
        (high ? 1 : 0);
    const uint32_t negated = whole.modifiers.valueOf(high ? "neg_hi" : "neg_lo", 0) << 1U;
    for (size_t index = 0; index < half.operandCount; ++index) {
      SpelledOperand& operand = half.operandStorage.at(index);
      const uint32_t word = upper >> index & 1U;
      const bool negates = (negated >> index & 1U) != 0;
      // What the upper half of a constant holds differs between chips.
      const bool isLowConstant = operand.isNumber() && word == 0 && !negates;
      if (!operand.decorations.empty() || (operand.kind != SpelledOperand::Kind::Register && !isLowConstant))
        return {};
      if (operand.kind == SpelledOperand::Kind::Register)
        operand.regs = {static_cast<Reg>(operand.regs.first + word), 1};
      if (negates) operand.decorations.add(Decoration::Neg);
    }
  }
  return editor.buildParts(item, halves);
}

}  // namespace

const Pass kSplitPackedPass =
    loopPass("split-packed", "In loops, split packed f32 arithmetic that would wait for a matrix instruction",
             {.split = splitPacked, .risk = LoopTransform::Risk::IssueSlots});

}  // namespace asmopt
