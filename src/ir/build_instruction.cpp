#include "ir/build_instruction.h"

#include <fmt/format.h>

#include <stdexcept>

#include "ir/spelling.h"

namespace asmopt {
namespace {

constexpr Reg kVgprsPerBank = 256;
constexpr int64_t kLargestDecimal = 64;

std::string operandText(const SpelledOperand& operand) {
  if (operand.isNumber())
    return operand.value > kLargestDecimal ? fmt::format("{:#x}", operand.value)
                                           : fmt::to_string(operand.value);
  RegRange written = operand.regs;
  if (written.file() == RegFile::Vgpr) written.first %= kVgprsPerBank;
  return registerName(written);
}

}  // namespace

Instruction buildInstruction(Program& program, std::string_view mnemonic,
                             std::initializer_list<std::variant<RegRange, int64_t>> operands) {
  std::string text(mnemonic);
  Spelling spelling;
  spelling.encodings = takeEncodingSuffix(mnemonic);
  spelling.opcode = findBareOpcode(program.target.chip, mnemonic);
  for (const auto& given : operands) {
    SpelledOperand& operand = spelling.operandStorage.at(spelling.operandCount++);
    if (const auto* range = std::get_if<RegRange>(&given)) {
      operand.regs = *range;
    } else {
      operand = {.value = std::get<int64_t>(given), .kind = SpelledOperand::Kind::Integer};
    }
    text.append(spelling.operandCount == 1 ? " " : ", ").append(operandText(operand));
  }
  const Form* form = spelling.opcode == nullptr ? nullptr : matchForm(spelling);
  if (form == nullptr)
    throw std::logic_error(fmt::format("`{}` is no instruction of {}", text, chipName(program.target.chip)));

  Instruction instruction;
  applyForm(*form, spelling, program.target.chip, nullptr, instruction);
  instruction.id = program.nextId++;
  instruction.text = program.addString(std::move(text));
  return instruction;
}

}  // namespace asmopt
