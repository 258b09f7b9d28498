// The words that follow an instruction's operands, and the names that stand for numbers in them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/table/opcode_table.h"

namespace asmopt {

enum class ModifierSyntax : uint8_t {
  Flag,    // glc
  Number,  // offset:16, or a name such as dst_sel:WORD_1
  List,    // op_sel:[0,1]
};

/// The modifiers whose values decide registers or traits. The others only count towards the signature.
enum class Effect : uint8_t {
  None,
  Offset,
  SecondOffset,
  OffsetRegister,  // offen
  IndexRegister,   // idxen
  Lds,
  Gds,
  Glc,  // glc and sc0: an atomic returns the old value, any other access is coherent
  Sc1,
  TemporalHint,
  Scope,
  Tfe,
  HalfData,  // d16 of an image
  OpSel,
  OpSelHi,
  DstSel,
  DstUnused,
  DppControl,
  Dpp8,
  FormatA,
  FormatB,
  TruthTable,  // bitop3
  ReuseA,
  ReuseB,
  Count
};

struct ModifierInfo {
  std::string_view name;
  ModifierSyntax syntax;
  Encodings encodings;
  Chips chips;
  Effect effect = Effect::None;
  uint32_t unwritten = 0;   // the value when it is left out
  uint8_t elementBits = 1;  // of a list
};

constexpr uint32_t kSdwaWholeDword = 6;
constexpr uint32_t kSdwaPreserveUnused = 2;
constexpr uint32_t kAtomicReturnsHint = 1;  // a bit of `th`

/// Null unless the chip has the modifier in one of `encodings`. Of two modifiers, the assembler takes the one
/// at the lower address first.
const ModifierInfo* findModifier(std::string_view name, Encodings encodings, Chip chip);

/// How many elements a list has in an instruction of this form; 0 for another syntax.
uint8_t elementsOf(const ModifierInfo& modifier, const Form& form);

/// The number for a name such as WORD_1, MATRIX_FMT_FP4, HW_REG_MODE or MSG_INTERRUPT.
std::optional<uint32_t> namedValue(std::string_view name, Chip chip);

/// The reverse, for a modifier. Empty if its values have no names.
std::string valueName(const ModifierInfo& modifier, uint32_t value);

/// The name of a register that kernels commonly set, else its number.
std::string hardwareRegisterName(uint32_t id, Chip chip);

/// The name of a `th` value, which depends on the operation and on its scope.
std::string temporalHintName(Traits operation, uint32_t hint, uint32_t scope);

}  // namespace asmopt
