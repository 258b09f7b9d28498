// All that an instruction says: its form, operands and modifiers, and where each stands in its text.
// Fields never change. An edit makes new ones, so equal lines share theirs and an instruction stays cheap to
// copy.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/encoding/modifiers.h"
#include "isa/special_sources.h"
#include "isa/table/opcode_table.h"

namespace asmopt {

enum class Decoration : uint8_t { Neg, Abs, Sext, Literal, Literal64, LowHalf, HighHalf, Count };

struct SpelledOperand {
  enum class Kind : uint8_t { Register, Special, Off, Integer, Real, Unresolved };

  std::string_view text;  // as it was read, also after an edit
  /// A Real holds the bits of a double, a Special its place in `kSpecialSources`, and an Unresolved the hash
  /// of its expression.
  int64_t value = 0;
  RegRange regs;  // a VGPR by its number within its bank
  Kind kind = Kind::Register;
  SpecialSource special = SpecialSource::None;
  bool edited = false;
  EnumSet<Decoration> decorations;

  [[nodiscard]] bool isNumber() const { return kind >= Kind::Integer; }
};

struct SpelledModifier {
  const ModifierInfo* info = nullptr;
  std::string_view text;  // empty if an edit added it
  uint32_t value = 0;
  uint8_t elements = 0;  // of a list
  bool edited = false;

  /// An edit has taken it away.
  [[nodiscard]] bool isRemoved() const { return edited && value == info->unwritten; }
};

struct Fields {
  const Form* form = nullptr;
  Encodings suffix;  // the encodings that it allows; empty without one
  std::span<const SpelledOperand> operands;
  std::span<const SpelledModifier> modifiers;
  /// What they were read from, with blanks for comments. Each `text` is a part of it. Empty if a pass made
  /// them.
  std::string_view code;
  const Fields* second = nullptr;  // of a dual-issue pair

  [[nodiscard]] uint32_t modifier(Effect effect, uint32_t unwritten = 0) const {
    for (const SpelledModifier& each : modifiers)
      if (each.info->effect == effect) return each.value;
    return unwritten;
  }
};

}  // namespace asmopt
