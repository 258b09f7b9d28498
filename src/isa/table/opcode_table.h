// The instruction table in full, for the code that builds instructions. Others need only opcodes.h.
//
// The table is text. A mnemonic is decoded and corrected when it is first asked for, so start-up is free.
//
// opcode_names.inc gives, for each run of chips, the numbers of a mnemonic's forms or the name it stands for:
//     {"v_fmac_f32", "906-950: 12 13 14; 1250: 15 16"}
// opcode_forms.inc gives each form's encoding, size in bytes, operands in text order, and further facts:
//     "e32 4 inout:v1@d in:vsk1/32@0 in:v1@1 reads-exec reads-mode bus-1"
// An operand is USE:KINDS WIDTHS, then details.
//     USE     out, inout, in, addr (of a memory operation) or data (what it sends)
//     KINDS   v VGPR, a AGPR, s scalar register, k constant, i immediate field, o `off`, c vcc, m m0
//     WIDTHS  in registers; none if the modifiers decide
//     /TYPE   how a constant is encoded
//     @FIELD  the field of s_set_vgpr_msb that selects its bank: 0, 1, 2 or d
//     <N      it reaches only the VGPRs below N
//     %       a vector tuple must start at an even register
//     ?       it may be left out
// The facts are hidden registers, LLVM's flags, and these:
//     early-clobber  the result shares no register with a source
//     half-result    the result has 16 bits
//     zeroes-high    a 16-bit result clears the other half of its register
//     bus-N          it reads at most N scalar registers and literals
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "isa/hash.h"
#include "isa/registers.h"
#include "isa/table/opcodes.h"
#include "isa/traits.h"

namespace asmopt {

enum class Encoding : uint8_t {
  Sop,
  Sopp,
  Smem,
  E32,
  E64,
  Vop3p,
  Sdwa,
  Dpp,
  E64Dpp,
  VopdX,
  VopdY,
  Vopd3X,
  Vopd3Y,
  Ds,
  Mubuf,
  Mtbuf,
  Mimg,
  Flat,
  Tensor,
  Export,
  Count
};
using Encodings = EnumSet<Encoding>;

enum class OperandKind : uint8_t { Vgpr, Agpr, Scalar, Constant, Immediate, Off, Vcc, M0, Count };
using OperandKinds = EnumSet<OperandKind>;

enum class ConstantType : uint8_t { Bits16, Bits32, Bits64, Float16, BrainFloat16, Float64 };

/// A place for an operand in the text, or a register that the text does not spell.
struct Slot {
  OperandKinds kinds;
  uint64_t widths = ~uint64_t{0};  // bit n is set if n registers fit
  RegRange fixed;                  // the register, if there is no choice
  uint16_t reach = reg::kAgpr0;    // its VGPRs are below this
  Role role = Role::Source;
  BankField bank = BankField::None;
  ConstantType type = ConstantType::Bits32;
  bool read = false;
  bool written = false;
  bool packed = false;  // two 16-bit numbers
  bool plain = false;   // an immediate that is not a source of arithmetic
  bool even = false;
  bool optional = false;

  /// Where the modifiers decide the width, a single register may stand anywhere.
  [[nodiscard]] bool mustBeEven(RegRange regs) const {
    return even && regs.isVector() && (regs.count > 1 || widths != ~uint64_t{0});
  }
  [[nodiscard]] bool reaches(RegRange regs) const {
    return regs.file() != RegFile::Vgpr || regs.end() <= reach;
  }
};

/// Opcode properties that matter only while an instruction is built.
enum class Quirk : uint8_t {
  ResultIsPartial,   // the destination keeps some of its bits
  FirstIsResult,     // LLVM lists the destination as a source
  HalfResult,        // a 16-bit result
  ZeroesHighHalf,    // that result clears the rest of its register
  NarrowResult,      // a conversion into fp8, bf8 or fp4 fields
  ScaledConversion,  // v_cvt_scalef32_*
  HighHalvesOn,      // op_sel_hi is all ones unless written
  FormatsDecide,     // the widths of A and B and the timing depend on the formats
  OnlyLiterals,      // no number has an inline code here
  RealsAreLiterals,  // a floating-point number has no inline code here
  NamedImmediates,   // immediates are words, such as `attr0.x` or `mrt0`
  Count
};
using Quirks = EnumSet<Quirk>;

/// What a scalar instruction that can work on lane masks computes of its two sources.
enum class MaskLogic : uint8_t { None, Move, And, AndNot, NotAnd, Or, Xor };

struct MatrixFigures {
  uint8_t passes = 0;
  uint8_t cycles = 0;
  uint8_t coexecSlots = 0;
  uint8_t coexecSlotsIsa = 0;
};

/// One list of operands that a mnemonic takes.
struct Form {
  const OpcodeInfo* opcode = nullptr;
  Encoding encoding = Encoding::Sop;
  uint8_t sizeBytes = 0;    // without a literal
  uint8_t dwords = 0;       // of a memory operation whose operands do not show it
  uint8_t constantBus = 0;  // scalar registers and literals that a VALU instruction may read
  MaskLogic maskLogic = MaskLogic::None;
  Traits traits;
  Quirks quirks;
  MatrixFigures matrix;
  std::vector<Slot> slots;
  std::vector<Slot> hidden;
};

struct OpcodeInfo {
  std::string_view mnemonic;
  Encoding encoding = Encoding::Sop;
  uint64_t hash = 0;
  std::span<const Form> forms;  // of the mnemonic, in all its encodings, in the order to try them
  Encodings encodings;          // of those forms
  size_t fewestOperands = 0;
};

/// Removes a suffix such as `_e32`, and returns the encodings that it allows.
Encodings takeEncodingSuffix(std::string_view& mnemonic);

/// As findOpcode, for a mnemonic with no suffix.
const OpcodeInfo* findBareOpcode(Chip chip, std::string_view mnemonic);

/// Every mnemonic and alias of any chip, in alphabetical order.
std::vector<std::string_view> allMnemonics();

/// Adds what LLVM's descriptions lack to a form that was just decoded, and removes what they overstate.
void applyCorrections(Form& form, std::string_view mnemonic, Chip chip);

/// The figures of an f8f6f4 instruction. Formats count as in `cbsz` and `matrix_a_fmt`.
MatrixFigures figuresForFormats(const Form& form, uint32_t formatA, uint32_t formatB);

}  // namespace asmopt
