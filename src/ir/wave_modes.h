#pragma once

#include <optional>

#include "ir/program.h"

namespace asmopt {

/// The parser's last step. Follows the graph to fill in `mode`, `banks` and `inSubroutine`, and turns
/// written VGPR numbers into physical ones. An instruction whose registers cannot be known, under unknown
/// banks or register indexing, becomes Opaque and is listed in `Program::skipped`.
void resolveWaveModes(Program& program);

/// The fields of an s_set_vgpr_msb setting that an instruction depends on, and their values.
struct BankNeed {
  uint8_t mask = 0;
  uint8_t value = 0;

  [[nodiscard]] bool conflictsWith(BankNeed other) const {
    return ((value ^ other.value) & mask & other.mask) != 0;
  }
  /// Takes `other` in. Returns true if it conflicts, and so takes this one's place.
  bool add(BankNeed other) {
    const bool conflicts = conflictsWith(other);
    *this = conflicts ? other
                      : BankNeed{static_cast<uint8_t>(mask | other.mask),
                                 static_cast<uint8_t>(value | other.value)};
    return conflicts;
  }
  [[nodiscard]] bool metBy(uint8_t banks) const { return (banks & mask) == value; }
};
BankNeed bankNeed(const Instruction& instruction);

/// The setting in force after an instruction, on a chip with banks, or nothing if it cannot be known.
std::optional<uint8_t> banksAfter(const Instruction& instruction, std::optional<uint8_t> before);

}  // namespace asmopt
