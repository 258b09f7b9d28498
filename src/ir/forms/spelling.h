// Fields while they are read or changed, and the step from there to an `Instruction`: finding the form that
// the assembler would choose, and filling in what follows from it. The parser and the editor share it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/forms/fields.h"
#include "ir/instruction.h"

namespace asmopt {

class Modifiers {
 public:
  static constexpr size_t kMost = 14;

  void add(const SpelledModifier& modifier);
  /// Changes one, or adds it where the assembler wants it. The value that it has when left out removes it.
  /// Its value, or `unwritten` if it is not there.
  [[nodiscard]] uint32_t valueOf(std::string_view name, uint32_t unwritten) const {
    const auto found =
        std::ranges::find(all(), name, [](const SpelledModifier& each) { return each.info->name; });
    return found != all().end() ? found->value : unwritten;
  }
  [[nodiscard]] bool hasOnly(std::initializer_list<std::string_view> names) const {
    return std::ranges::all_of(
        all(), [&](const SpelledModifier& each) { return std::ranges::count(names, each.info->name) > 0; });
  }
  void set(const ModifierInfo& info, uint32_t value, uint8_t elements = 0);

  [[nodiscard]] std::span<const SpelledModifier> all() const { return {all_.data(), count_}; }
  [[nodiscard]] bool has(Effect effect) const { return present_.has(effect); }
  [[nodiscard]] uint32_t value(Effect effect, uint32_t unwritten = 0) const {
    return has(effect) ? values_[effect] : unwritten;
  }
  [[nodiscard]] bool allow(Encoding encoding) const { return !any_ || encodings_.has(encoding); }
  /// Independent of their order. It leaves out reuse hints, op_sel_hi, and values that change nothing.
  [[nodiscard]] uint64_t hash() const { return hash_; }

 private:
  std::array<SpelledModifier, kMost> all_;
  size_t count_ = 0;
  uint64_t hash_ = 0;
  Encodings encodings_;
  EnumSet<Effect> present_;
  EnumArray<Effect, uint32_t> values_{};
  bool any_ = false;
};

struct Spelling {
  static constexpr size_t kMaxOperands = 6;

  const OpcodeInfo* opcode = nullptr;
  Encodings encodings;  // those that the suffix allows; empty without one
  size_t operandCount = 0;
  std::array<SpelledOperand, kMaxOperands> operandStorage;
  Modifiers modifiers;

  [[nodiscard]] std::span<const SpelledOperand> operands() const {
    return {operandStorage.data(), operandCount};
  }
};

/// One half of `fields`, to be changed.
Spelling spellingOf(const Fields& fields);

/// Null if no form fits.
const Form* matchForm(const Spelling& spelling);

struct Mismatch {
  std::string cause;
  const SpelledOperand* operand = nullptr;  // the one at fault, if it is one
};
/// Why no form fits.
Mismatch explainMismatch(const Spelling& spelling, Chip chip);

/// Whether the text leaves out the vcc operands of the form, as it may.
bool omitsVcc(const Form& form, size_t operandCount);

/// The bits of a number that has no inline code, and so needs a word after the instruction.
std::optional<uint64_t> literalOf(const Form& form, const Slot& slot, SpelledOperand operand);
bool hasRoomForLiteral(const Form& form, Chip chip);

/// Adds the registers, traits and constants of `spelling` to `instruction`; once for each half of a pair.
/// `leftOut` is an operand that does not count towards the signature, or null.
void applyForm(const Form& form, const Spelling& spelling, Chip chip, const SpelledOperand* leftOut,
               Instruction& instruction);

/// Sets the encodings of a dual-issue pair: the 64-bit one if its operands fit that.
void choosePairEncoding(Spelling& x, Spelling& y);

/// Restores the order of operands after both halves of a pair were applied: spelled ones come first.
void orderPairOperands(Instruction& pair);

}  // namespace asmopt
