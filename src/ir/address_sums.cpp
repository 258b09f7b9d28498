#include "ir/address_sums.h"

#include "ir/editor.h"
#include "ir/forms/fields.h"
#include "isa/constants.h"

namespace asmopt {

std::optional<ConstantSum> constantSumOf(const Instruction& item) {
  using Kind = SpelledOperand::Kind;
  constexpr Encodings kPlain{Encoding::E32, Encoding::E64};
  if (!item.is(Trait::Valu) || !kPlain.has(item.fields->form->encoding) || !item.fields->modifiers.empty())
    return std::nullopt;
  const int words = wordsOfPlainAdd(item.opcode->mnemonic);
  const std::span<const SpelledOperand> operands = item.fields->operands;
  const auto isDecorated = [](const SpelledOperand& operand) { return !operand.decorations.empty(); };
  if (words == 0 || std::ranges::any_of(operands, isDecorated)) return std::nullopt;
  const bool shifts = operands.size() > 3;
  if (shifts && (operands[2].kind != Kind::Integer || operands[2].value != 0)) return std::nullopt;
  ConstantSum sum{.baseOperand = 1, .constantOperand = operands.size() - 1};
  if (operands[1].kind == Kind::Integer) std::swap(sum.baseOperand, sum.constantOperand);
  const std::vector<RegRange> registers = spelledRegisters(item);
  sum.result = registers.front();
  sum.base = registers[sum.baseOperand];
  const SpelledOperand& constant = operands[sum.constantOperand];
  sum.constant = words == 1 ? static_cast<int32_t>(constant.value) : constant.value;
  // How a literal is widened to 64 bits depends on the chip, unless it is small and not negative.
  const bool isExact =
      words == 1 || isInlineInteger(sum.constant) || (sum.constant >= 0 && sum.constant <= INT32_MAX);
  if (constant.kind != Kind::Integer || !isExact || sum.base.count != words ||
      sum.base.file() != RegFile::Vgpr)
    return std::nullopt;
  return sum;
}

std::optional<OffsetAccess> offsetAccessOf(const Instruction& item, Chip chip) {
  if (!item.isAny({Trait::Load, Trait::Store}) || item.isAny({Trait::Gds, Trait::LdsFill, Trait::LdsDrain}))
    return std::nullopt;
  const std::optional<OffsetRange> range = offsetRangeOf(item.opcode->mnemonic, item.dwords, chip);
  const Operand* address = item.find(Role::Address);
  // Beside a scalar base, the register is an offset of 32 bits that may wrap.
  if (!range || address == nullptr || address->regs.file() != RegFile::Vgpr ||
      address->regs.count != (item.is(Trait::Ds) ? 1 : 2))
    return std::nullopt;
  return OffsetAccess{address->regs, item.is(Trait::Load) ? size_t{1} : size_t{0}, *range,
                      static_cast<int32_t>(item.fields->modifier(Effect::Offset)) * range->stride,
                      item.fields->modifier(Effect::SecondOffset) * range->stride};
}

}  // namespace asmopt
