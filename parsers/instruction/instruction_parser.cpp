#include "parsers/instruction/instruction_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/forms/field_store.h"
#include "parsers/instruction/operand_reader.h"

namespace asmopt {
namespace {

using Kind = SpelledOperand::Kind;

constexpr size_t kLongestMnemonic = 64;
constexpr Encodings kDualIssue{Encoding::VopdX, Encoding::VopdY, Encoding::Vopd3X, Encoding::Vopd3Y};

/// One instruction, or one half of a dual-issue pair.
struct Half {
  const char* start = nullptr;
  Spelling spelling;
  std::array<ExpressionValue, Spelling::kMaxOperands> values;
};

/// Leaves the opcode null if the chip has no such mnemonic.
void readMnemonic(OperandCursor& cursor, Half& half) {
  half.start = cursor.position();
  const std::string_view word = cursor.takeWord();
  std::array<char, kLongestMnemonic> lowered;  // NOLINT(*-member-init): filled before it is read
  if (word.size() > lowered.size()) return;
  std::ranges::transform(word, lowered.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  std::string_view mnemonic(lowered.data(), word.size());

  Spelling& spelling = half.spelling;
  spelling.encodings = takeEncodingSuffix(mnemonic);
  spelling.opcode = findBareOpcode(cursor.chip(), mnemonic);
  // The assembler lets `_e32` or `_e64` pass on a mnemonic that has no such choice.
  const bool choosesSize = spelling.encodings.hasAny({Encoding::E32, Encoding::E64});
  if (spelling.opcode != nullptr && choosesSize &&
      spelling.opcode->encodings == Encodings{spelling.opcode->encoding})
    spelling.encodings = {};
}

/// The target of an export and the attributes of an interpolation are words, and their text is all that they
/// say.
bool readNamedImmediate(OperandCursor& cursor, const Spelling& spelling, SpelledOperand& operand) {
  const Form& form = spelling.opcode->forms.front();
  if (!form.quirks.has(Quirk::NamedImmediates) || spelling.operandCount >= form.slots.size() ||
      !form.slots[spelling.operandCount].kinds.has(OperandKind::Immediate) || cursor.peekWord().empty())
    return false;
  operand.text = cursor.takeWord();
  operand.kind = Kind::Integer;
  operand.value = static_cast<int64_t>(hashWord(operand.text));
  return true;
}

void readOperandsAndModifiers(OperandCursor& cursor, Half& half) {
  Spelling& spelling = half.spelling;
  const bool hasRelocation = cursor.rest().find('@') != std::string_view::npos;
  for (; !cursor.atEnd(); cursor.take(',')) {
    if (!(hasRelocation && cursor.atRelocation()) && readModifier(cursor, spelling)) continue;
    if (spelling.operandCount == Spelling::kMaxOperands)
      cursor.fail(fmt::format("{} has too many operands", spelling.opcode->mnemonic));
    SpelledOperand& operand = spelling.operandStorage[spelling.operandCount];
    if (!readNamedImmediate(cursor, spelling, operand))
      readOperand(cursor, *spelling.opcode, operand, half.values[spelling.operandCount]);
    ++spelling.operandCount;
  }
}

[[noreturn]] void failToMatch(const Half& half, Chip chip) {
  // A misspelt flag is read as one more operand: a symbol that has no value.
  Spelling shorter = half.spelling;
  while (shorter.operandCount > 0 && shorter.operands().back().kind == Kind::Unresolved) {
    const std::string_view word = shorter.operands().back().text;
    const char* at = word.data();
    --shorter.operandCount;
    if (matchForm(shorter) != nullptr || shorter.operandCount >= shorter.opcode->forms.front().slots.size())
      throw SyntaxError(
          fmt::format("{} has no modifier `{}` on {}", shorter.opcode->mnemonic, word, chipName(chip)), at);
  }
  const Mismatch mismatch = explainMismatch(half.spelling, chip);
  throw SyntaxError(mismatch.cause, mismatch.operand != nullptr ? mismatch.operand->text.data() : half.start);
}

const Form& formOf(const Half& half, Chip chip) {
  const Form* form = matchForm(half.spelling);
  if (form == nullptr) failToMatch(half, chip);
  return *form;
}

/// Fills in `addressText` and `address`. Returns the operand if it does not count towards the signature.
const SpelledOperand* findAddress(const Half& half, const Form& form, ParsedInstruction& parsed) {
  const std::span<const SpelledOperand> operands = half.spelling.operands();
  const auto choose = [&](const SpelledOperand& operand) {
    parsed.addressText = operand.text;
    parsed.address = half.values[static_cast<size_t>(&operand - operands.data())];
    if (operand.kind == Kind::Integer) parsed.address.constant = operand.value;
    return &operand;
  };
  const bool hasTarget = form.traits.hasAny({Trait::Branch, Trait::Call, Trait::Jump}) &&
                         !form.slots.empty() && form.slots.back().kinds.has(OperandKind::Immediate);
  if (hasTarget) return choose(operands.back());
  for (const SpelledOperand& operand : operands)
    if (operand.kind == Kind::Unresolved && parsed.address.unresolved.empty()) return choose(operand);
  if (!form.traits.hasAny({Trait::Salu, Trait::Smem})) return nullptr;
  for (const SpelledOperand& operand : operands) {
    if (operand.kind != Kind::Integer) continue;
    choose(operand);
    if (form.traits.has(Trait::Prefetch)) break;  // its offset comes before its length
  }
  return nullptr;
}

void apply(const Half& half, const Form& form, Chip chip, ParsedInstruction& parsed) {
  applyForm(form, half.spelling, chip, findAddress(half, form, parsed), parsed.instruction);
}

void parsePair(OperandCursor& cursor, Half& x, std::string_view code, FieldStore& store,
               ParsedInstruction& parsed) {
  if (!cursor.rest().starts_with("::")) cursor.fail("expected `::` and the second half of the pair");
  cursor.advance(2);
  Half y;
  readMnemonic(cursor, y);
  if (y.spelling.opcode == nullptr) {
    parsed.instruction.kind = ItemKind::Opaque;
    return;
  }
  readOperandsAndModifiers(cursor, y);
  if (!cursor.rest().empty()) cursor.fail("a pair has only two halves");

  choosePairEncoding(x.spelling, y.spelling);
  const Form& first = formOf(x, cursor.chip());
  const Form& second = formOf(y, cursor.chip());
  apply(x, first, cursor.chip(), parsed);
  apply(y, second, cursor.chip(), parsed);
  orderPairOperands(parsed.instruction);
  parsed.instruction.fields = store.keep(x.spelling, first, code, store.keep(y.spelling, second, code));
}

}  // namespace

ParsedInstruction parseInstruction(std::string_view code, Target target, ExpressionReader& expressions,
                                   FieldStore& store) {
  ParsedInstruction parsed;
  OperandCursor cursor(code, target.chip, expressions);
  Half half;
  readMnemonic(cursor, half);
  if (half.spelling.opcode == nullptr) {
    parsed.instruction.kind = ItemKind::Opaque;
    return parsed;
  }
  readOperandsAndModifiers(cursor, half);
  if (kDualIssue.has(half.spelling.opcode->encoding)) {
    parsePair(cursor, half, code, store, parsed);
  } else {
    if (!cursor.rest().empty()) cursor.fail("only v_dual_* instructions can be paired with `::`");
    const Form& form = formOf(half, target.chip);
    apply(half, form, target.chip, parsed);
    parsed.instruction.fields = store.keep(half.spelling, form, code);
  }
  return parsed;
}

}  // namespace asmopt
