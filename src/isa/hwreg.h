// The operand of s_setreg and s_getreg. Source: llvm-mc 22.
#pragma once

#include <cstdint>

namespace asmopt {

struct Hwreg {
  static constexpr uint32_t kMode = 1;
  static constexpr uint32_t kStatus = 2;
  static constexpr uint32_t kTrapStatus = 3;  // gfx9
  static constexpr uint32_t kStatePriv = 4;   // gfx1250, as are those below
  static constexpr uint32_t kExcpFlagPriv = 17;
  static constexpr uint32_t kExcpFlagUser = 18;
  static constexpr uint32_t kScratchBaseLo = 20;
  static constexpr uint32_t kScratchBaseHi = 21;
  static constexpr uint32_t kSchedMode = 26;
  static constexpr uint32_t kIbSts2 = 28;
  static constexpr uint32_t kXnackStatePriv = 33;
  static constexpr uint32_t kXnackMask = 34;

  static constexpr uint32_t kVskipBit = 28;  // of MODE, on gfx9

  uint32_t id;
  uint32_t offset;
  uint32_t size;

  static constexpr Hwreg decode(uint32_t imm) { return {imm & 63, imm >> 6 & 31, (imm >> 11 & 31) + 1}; }
  [[nodiscard]] constexpr uint32_t encode() const { return id | offset << 6 | (size - 1) << 11; }
  [[nodiscard]] constexpr bool covers(uint32_t firstBit, uint32_t bits = 1) const {
    return offset < firstBit + bits && firstBit < offset + size;
  }
};

/// Compilers read it to choose between two forms of the workgroup id.
constexpr Hwreg kClusterIdField{Hwreg::kIbSts2, 6, 4};

}  // namespace asmopt
