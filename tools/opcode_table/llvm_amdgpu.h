// What LLVM 22's AMDGPU libraries define but its installed headers do not declare.
#pragma once

#include <llvm/MC/MCInstrDesc.h>

#include <cstdint>
#include <utility>

namespace llvm {
class GCNSubtarget {
 public:
  [[nodiscard]] unsigned getConstantBusLimit(unsigned opcode) const;
  [[nodiscard]] bool zeroesHigh16BitsOfDest(unsigned opcode) const;
};
}  // namespace llvm

namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t opcode, int16_t operand);
int getMCOpcode(uint16_t pseudo, unsigned family);
bool getMAIIsDGEMM(unsigned pseudo);
bool getMAIIsGFX940XDL(unsigned pseudo);
bool getWMMAIsXDL(unsigned pseudo);
/// The operands that the src0, src1, src2 and dst fields apply to; the second is for the Y half of a pair.
std::pair<const OpName*, const OpName*> getVGPRLoweringOperandTables(const MCInstrDesc& description);
}  // namespace llvm::AMDGPU

namespace asmopt::tools {

/// Bit positions in MCInstrDesc::TSFlags, from SIDefines.h.
enum class Flag : uint8_t {
  Sop1 = 2,
  Sop2 = 3,
  Sopc = 4,
  Sopk = 5,
  Sopp = 6,
  Vop3 = 10,
  Vop3p = 12,
  Sdwa = 14,
  Dpp = 15,
  Trans = 16,
  Mubuf = 17,
  Mtbuf = 18,
  Smem = 19,
  Mimg = 20,
  Export = 23,
  Flat = 24,
  Ds = 25,
  Vopd3 = 30,
  Tensor = 38,
  Mfma = 54,
  Wmma = 59,
};

inline bool has(const llvm::MCInstrDesc& description, Flag flag) {
  return (description.TSFlags >> static_cast<unsigned>(flag) & 1) != 0;
}

}  // namespace asmopt::tools
