#include "rewrite/loops/parts.h"

#include "ir/forms/spelling.h"
#include "ir/source.h"
#include "ir/spill_slots.h"
#include "isa/table/relatives.h"

namespace asmopt::loops {
namespace {

using Kind = SpelledOperand::Kind;

constexpr Reg kOrdinarySgprs = 102;  // the next ones shadow the base of scratch on some chips

bool isOrdinary(RegRange regs) { return regs.isVector() || regs.end() <= reg::kSgpr0 + kOrdinarySgprs; }

uint32_t listOf(const Spelling& spelling, std::string_view name, uint32_t unwritten) {
  for (const SpelledModifier& modifier : spelling.modifiers.all())
    if (modifier.info->name == name) return modifier.value;
  return unwritten;
}

bool hasOnly(const Spelling& spelling, std::initializer_list<std::string_view> names) {
  return std::ranges::all_of(spelling.modifiers.all(), [&](const SpelledModifier& modifier) {
    return std::ranges::count(names, modifier.info->name) > 0;
  });
}

std::vector<Instruction> buildBoth(Editor& editor, const Instruction& whole,
                                   std::span<const Spelling> halves) {
  std::vector<Instruction> parts;
  for (const Spelling& half : halves) {
    std::optional<Instruction> part = editor.build({&half, 1});
    if (!part) return {};
    part->mode = whole.mode;
    parts.push_back(*part);
  }
  return parts;
}

}  // namespace

bool isInlineAssembly(const Program& program, const Instruction& item) {
  return program.source->wrappers.contains(item.statement);
}

bool isAssignable(Place place, Target target) {
  return place >= kFirstSpillSlot ||
         (isOrdinary({place, 1}) && (place < reg::kSgpr0 + target.info().sgprs.named));
}

std::vector<WordCopy> copiesOf(const Instruction& item) {
  const CopyKind kind = item.fields->second == nullptr ? copyKindOf(item.opcode->mnemonic) : CopyKind::None;
  constexpr Encodings kPlain{Encoding::Sop, Encoding::E32, Encoding::E64, Encoding::Vop3p};
  if (kind == CopyKind::None || !kPlain.has(item.fields->form->encoding)) return {};
  const Spelling spelling = spellingsOf(item).front();
  const std::span<const SpelledOperand> operands = spelling.operands();
  const RegRange result = operands.front().regs;
  const auto isLikeResult = [&](const SpelledOperand& operand) {
    return operand.kind == Kind::Register && operand.decorations.empty() &&
           operand.regs.count == result.count && operand.regs.isVector() == result.isVector() &&
           isOrdinary(operand.regs);
  };
  const auto sources = operands.subspan(kind == CopyKind::EqualSources ? 2 : 1);
  if (!isLikeResult(operands.front()) || !std::ranges::all_of(sources, isLikeResult)) return {};
  if (kind == CopyKind::EqualSources && sources.front().regs != sources.back().regs) return {};
  if (!(kind == CopyKind::ByHalves ? hasOnly(spelling, {"op_sel", "op_sel_hi"}) : hasOnly(spelling, {})))
    return {};

  std::vector<WordCopy> copies;
  for (uint32_t word = 0; word < result.count; ++word) {
    const uint32_t from = kind == CopyKind::ByHalves
                              ? sources[word].regs.first + (listOf(spelling, "op_sel", 0) >> word & 1U)
                              : sources.front().regs.first + word;
    copies.push_back({static_cast<Place>(result.first + word), static_cast<Place>(from)});
  }
  return copies;
}

std::vector<WordCopy> spillCopiesOf(const Instruction& item) {
  const std::optional<uint16_t> slot = spillSlotOf(item);
  if (!slot) return {};
  const bool stores = item.is(Trait::Store);
  const RegRange regs = item.find(stores ? Role::Data : Role::Result)->regs;
  std::vector<WordCopy> copies;
  for (uint32_t word = 0; word < regs.count; ++word) {
    const auto inScratch = static_cast<Place>(kFirstSpillSlot + *slot + word);
    const auto inRegister = static_cast<Place>(regs.first + word);
    copies.push_back(stores ? WordCopy{inScratch, inRegister} : WordCopy{inRegister, inScratch});
  }
  return copies;
}

std::vector<Instruction> splitPair(Editor& editor, const Instruction& item) {
  if (!item.is(Trait::Dual)) return {};
  std::vector<Spelling> halves = spellingsOf(item);
  for (Spelling& half : halves) {
    half.opcode = findBareOpcode(editor.program().target.chip, withoutDual(half.opcode->mnemonic));
    half.encodings = {};
  }
  return buildBoth(editor, item, halves);
}

std::vector<Instruction> splitPacked(Editor& editor, const Instruction& item) {
  if (!item.is(Trait::PackedF32) || unpacked(item.opcode->mnemonic).empty()) return {};
  const Spelling whole = spellingsOf(item).front();
  if (!hasOnly(whole, {"op_sel", "op_sel_hi", "neg_lo", "neg_hi"})) return {};
  std::vector<Spelling> halves;
  for (const bool high : {false, true}) {
    Spelling& half = halves.emplace_back(
        Spelling{findBareOpcode(editor.program().target.chip, unpacked(whole.opcode->mnemonic)),
                 {},
                 whole.operandCount,
                 whole.operandStorage});
    // Bit 0 stands for the result.
    const uint32_t upper =
        (high ? listOf(whole, "op_sel_hi", ~0U) : listOf(whole, "op_sel", 0)) << 1U | (high ? 1 : 0);
    const uint32_t negated = listOf(whole, high ? "neg_hi" : "neg_lo", 0) << 1U;
    for (size_t index = 0; index < half.operandCount; ++index) {
      SpelledOperand& operand = half.operandStorage.at(index);
      const uint32_t word = upper >> index & 1U;
      const bool negates = (negated >> index & 1U) != 0;
      // What the upper half of a constant holds differs between chips.
      const bool isLowConstant = operand.isNumber() && word == 0 && !negates;
      if (!operand.decorations.empty() || (operand.kind != Kind::Register && !isLowConstant)) return {};
      if (operand.kind == Kind::Register) operand.regs = {static_cast<Reg>(operand.regs.first + word), 1};
      if (negates) operand.decorations.add(Decoration::Neg);
    }
  }
  return buildBoth(editor, item, halves);
}

}  // namespace asmopt::loops
