#include "ir/forms/instruction_text.h"

#include <fmt/format.h>

#include <bit>

#include "ir/forms/spelling.h"
#include "isa/hwreg.h"

namespace asmopt {
namespace {

using Kind = SpelledOperand::Kind;

std::string numberText(int64_t value) {
  constexpr int64_t kLargestDecimal = 64;
  return value > kLargestDecimal ? fmt::format("{:#x}", value) : fmt::to_string(value);
}

std::string delayText(uint32_t imm) {
  const auto dependence = [](uint32_t id) {
    if (id == 0 || id == 8) return std::string(id == 0 ? "NO_DEP" : "FMA_ACCUM_CYCLE_1");
    if (id <= 4) return fmt::format("VALU_DEP_{}", id);
    return id <= 7 ? fmt::format("TRANS32_DEP_{}", id - 4) : fmt::format("SALU_CYCLE_{}", id - 8);
  };
  const uint32_t skip = imm >> 4 & 7;
  const uint32_t second = imm >> 7;
  if ((imm & 15) > 11 || skip > 5 || second > 11) return numberText(imm);
  std::string text = fmt::format("instid0({})", dependence(imm & 15));
  if (skip != 0) text += skip == 1 ? " | instskip(NEXT)" : fmt::format(" | instskip(SKIP_{})", skip - 1);
  return second != 0 ? text + fmt::format(" | instid1({})", dependence(second)) : text;
}

/// An integer, as LLVM writes it in this instruction.
std::string integerText(const Fields& fields, const SpelledOperand& operand, Chip chip) {
  const Form& form = *fields.form;
  const auto imm = static_cast<uint32_t>(operand.value);
  const auto index = static_cast<size_t>(&operand - fields.operands.data());
  if (form.quirks.has(Quirk::NamedImmediates) && form.slots[index].kinds.has(OperandKind::Immediate))
    return std::string(operand.text);
  if (operand.value < 0 || operand.value > UINT16_MAX) return numberText(operand.value);
  if (form.traits.has(Trait::Wait)) {
    const WaitCounts counts = decodeWait(form.opcode->mnemonic, imm);
    if (encodeWait(counts) == std::pair(form.opcode->mnemonic, imm) && !counts.empty())
      return spellWait(counts).substr(form.opcode->mnemonic.size() + 1);
  }
  if (form.traits.has(Trait::DelayAlu)) return delayText(imm);
  if (form.traits.hasAny({Trait::SetBanks, Trait::Clause})) return fmt::format("{:#x}", imm);
  if (form.traits.hasAny({Trait::Setreg, Trait::Getreg}) &&
      index == (form.traits.has(Trait::Getreg) ? 1 : 0)) {
    const Hwreg field = Hwreg::decode(imm);
    return fmt::format("hwreg({}, {}, {})", hardwareRegisterName(field.id, chip), field.offset, field.size);
  }
  return numberText(operand.value);
}

std::string bareText(const Fields& fields, const SpelledOperand& operand, Chip chip) {
  switch (operand.kind) {
    case Kind::Register: return registerName(operand.regs);
    case Kind::Special: return std::string(kSpecialSources.at(static_cast<size_t>(operand.value)).name);
    case Kind::Off: return "off";
    case Kind::Real: return fmt::format("{:#}", std::bit_cast<double>(operand.value));
    default: return integerText(fields, operand, chip);
  }
}

std::string operandText(const Fields& fields, const SpelledOperand& operand, Chip chip) {
  if (operand.kind == Kind::Unresolved) return std::string(operand.text);
  const auto has = [&operand](Decoration decoration) { return operand.decorations.has(decoration); };
  std::string text = bareText(fields, operand, chip);
  if (has(Decoration::LowHalf) || has(Decoration::HighHalf)) text += has(Decoration::LowHalf) ? ".l" : ".h";
  if (has(Decoration::Literal)) text = "lit(" + text + ")";
  if (has(Decoration::Literal64)) text = "lit64(" + text + ")";
  if (has(Decoration::Abs)) text = "|" + text + "|";
  // A minus sign before a number would be arithmetic.
  if (has(Decoration::Neg)) text = operand.isNumber() ? "neg(" + text + ")" : "-" + text;
  return has(Decoration::Sext) ? "sext(" + text + ")" : text;
}

std::string modifierText(const Fields& fields, const SpelledModifier& modifier) {
  const ModifierInfo& info = *modifier.info;
  if (info.syntax == ModifierSyntax::Flag)
    return std::string(modifier.value != 0 ? "" : "no").append(info.name);
  if (info.syntax == ModifierSyntax::List) {
    std::string list;
    for (unsigned element = 0; element < modifier.elements; ++element)
      list += fmt::format("{}{}", element == 0 ? "" : ",",
                          modifier.value >> (element * info.elementBits) & ((1U << info.elementBits) - 1));
    return fmt::format("{}:[{}]", info.name, list);
  }
  const std::string name =
      info.effect == Effect::TemporalHint
          ? temporalHintName(fields.form->traits, modifier.value, fields.modifier(Effect::Scope))
          : valueName(info, modifier.value);
  return fmt::format("{}:{}", info.name,
                     name.empty() ? fmt::to_string(static_cast<int32_t>(modifier.value)) : name);
}

Modifiers modifiersOf(const Instruction& instruction, const Fields& fields, Chip chip) {
  Modifiers modifiers = spellingOf(fields).modifiers;
  if (!instruction.isAny({Trait::Reusable, Trait::ScaleLoad})) return modifiers;
  for (const auto& [name, isSet] : {std::pair<std::string_view, bool>{"matrix_a_reuse", instruction.reuseA},
                                    {"matrix_b_reuse", instruction.reuseB}})
    if (const ModifierInfo* hint = findModifier(name, {fields.form->encoding}, chip))
      modifiers.set(*hint, isSet ? 1 : 0);
  return modifiers;
}

std::string_view suffixOf(Encodings allowed) {
  if (allowed.has(Encoding::E32)) return "_e32";
  if (allowed.has(Encoding::E64)) return "_e64";
  if (allowed.has(Encoding::Sdwa)) return "_sdwa";
  return allowed.has(Encoding::Dpp) ? "_dpp" : allowed.has(Encoding::E64Dpp) ? "_e64_dpp" : "";
}

std::string halfText(const Instruction& instruction, const Fields& fields, Chip chip) {
  std::string text(fields.form->opcode->mnemonic);
  text += suffixOf(fields.suffix);
  const Modifiers modifiers = modifiersOf(instruction, fields, chip);
  // The older spelling of a buffer's format stands before the last operand.
  const auto isOldFormat = [](const SpelledModifier& modifier) {
    return modifier.info->name == "dfmt" || modifier.info->name == "nfmt";
  };
  for (const SpelledOperand& operand : fields.operands) {
    text += &operand == fields.operands.data() ? " " : ", ";
    for (const SpelledModifier& modifier : modifiers.all())
      if (&operand == &fields.operands.back() && isOldFormat(modifier))
        text += modifierText(fields, modifier) + ", ";
    text += operandText(fields, operand, chip);
  }
  for (const SpelledModifier& modifier : modifiers.all())
    if (!modifier.isRemoved() && !isOldFormat(modifier)) text += " " + modifierText(fields, modifier);
  return text;
}

}  // namespace

std::string printInstruction(const Instruction& instruction, Chip chip) {
  const Fields& fields = *instruction.fields;
  const std::string first = halfText(instruction, fields, chip);
  return fields.second == nullptr ? first : first + " :: " + halfText(instruction, *fields.second, chip);
}

std::vector<TextEdit> editsOf(const Instruction& instruction, std::string_view code, Chip chip) {
  std::vector<TextEdit> edits;
  for (const Fields* half = instruction.fields; half != nullptr; half = half->second) {
    auto end = static_cast<uint32_t>(code.size());  // of the latest operand or modifier
    const auto startOf = [&](std::string_view text) {
      const auto start = static_cast<uint32_t>(text.data() - half->code.data());
      end = start + static_cast<uint32_t>(text.size());
      return start;
    };
    for (const SpelledOperand& operand : half->operands)
      if (const uint32_t start = startOf(operand.text); operand.edited)
        edits.push_back({start, end - start, operandText(*half, operand, chip)});
    const Modifiers modifiers = modifiersOf(instruction, *half, chip);
    for (const SpelledModifier& modifier : modifiers.all()) {
      if (modifier.text.empty()) {
        if (!modifier.isRemoved()) edits.push_back({end, 0, " " + modifierText(*half, modifier)});
        continue;
      }
      uint32_t start = startOf(modifier.text);
      if (modifier.isRemoved()) start = static_cast<uint32_t>(code.find_last_not_of(" \t,", start - 1) + 1);
      if (modifier.edited)
        edits.push_back({start, end - start, modifier.isRemoved() ? "" : modifierText(*half, modifier)});
    }
  }
  return edits;
}

}  // namespace asmopt
