// Fills in an instruction from its form, and from what its operands and modifiers add to the form.
#include <algorithm>
#include <bit>

#include "ir/forms/spelling.h"
#include "isa/constants.h"
#include "isa/hwreg.h"

namespace asmopt {
namespace {

using Kind = SpelledOperand::Kind;

constexpr Reg kScratchBaseLo = reg::kSgpr0 + 102;

/// The bits that a number comes to in a slot, with neg and abs folded in.
uint64_t constantBits(const Slot& slot, const SpelledOperand& operand) {
  const bool isDouble = slot.type == ConstantType::Float64;
  auto bits = static_cast<uint64_t>(operand.value);
  if (operand.kind == Kind::Real) {
    // A plain field takes the low bits of the double as they are.
    if (!slot.plain) bits = realBits(std::bit_cast<double>(operand.value), slot.type);
  } else if (isDouble && operand.value >= INT32_MIN && operand.value <= UINT32_MAX &&
             !isInlineConstant(bits, slot.type)) {
    bits <<= 32U;  // a 32-bit literal is the high half of a double
  }
  const unsigned width = bitWidth(slot.type);
  const uint64_t sign = uint64_t{1} << (width - 1);
  if (operand.decorations.has(Decoration::Abs)) bits &= ~sign;
  if (operand.decorations.has(Decoration::Neg)) bits ^= sign;
  // A packed source takes 32 bits, although a floating-point number fills only 16 of them.
  return bits & (~uint64_t{0} >> (64 - (slot.packed ? 32 : width)));
}

constexpr Encodings kShortEncodings{Encoding::Sop, Encoding::E32, Encoding::VopdX, Encoding::VopdY};

bool isForcedLiteral(const SpelledOperand& operand) {
  return operand.decorations.hasAny({Decoration::Literal, Decoration::Literal64}) ||
         operand.kind == Kind::Unresolved;
}

unsigned literalBytes(const Form& form, const Slot& slot, const SpelledOperand& operand, Chip chip) {
  if (!slot.kinds.has(OperandKind::Constant) || !hasRoomForLiteral(form, chip)) return 0;
  const std::optional<uint64_t> bits = literalOf(form, slot, operand);
  if (!bits) return 0;
  const bool canBeLong = hasFeature(chip, Feature::Literals64) && kShortEncodings.has(form.encoding) &&
                         bitWidth(slot.type) == 64;
  const bool fitsHalf = slot.type == ConstantType::Float64 ? (*bits & UINT32_MAX) == 0 : *bits <= INT32_MAX;
  return canBeLong && (isForcedLiteral(operand) || !fitsHalf) ? 8 : 4;
}

/// A form with a constant of its own shares it with any literal source.
bool hasOwnLiteral(const Form& form) {
  return form.sizeBytes > 4 && std::ranges::any_of(form.slots, [](const Slot& slot) {
           return slot.kinds.has(OperandKind::Immediate);
         });
}

class Filler {
 public:
  Filler(const Form& form, const Spelling& spelling, Chip chip, Instruction& instruction)
      : form_(form), spelling_(spelling), modifiers_(spelling.modifiers), chip_(chip), out_(instruction) {}

  void run(const SpelledOperand* leftOut) {
    if (out_.opcode == nullptr) out_.opcode = form_.opcode;
    out_.traits |= form_.traits;
    sign(form_.opcode->hash + modifiers_.hash());
    addSpelled(leftOut);
    if (out_.is(Trait::Valu)) {
      addVectorDetails();
    } else if (out_.isAny({Trait::Vmem, Trait::Ds, Trait::Smem})) {
      addMemoryDetails();
    } else {
      addScalarDetails();
    }
    for (const Slot& slot : form_.hidden)
      addOnce({slot.fixed, slot.role, BankField::None, slot.read, slot.written});
  }

 private:
  void sign(uint64_t value) { out_.signature = mixHash(out_.signature, value); }

  void addOnce(const Operand& operand) {
    if (std::ranges::find(out_.operands(), operand) == out_.operands().end()) out_.addOperand(operand);
  }

  void addSpelled(const SpelledOperand* leftOut) {
    const bool skipsVcc = omitsVcc(form_, spelling_.operandCount);
    unsigned literal = 0;
    size_t position = 0;
    for (const Slot& slot : form_.slots) {
      SpelledOperand omitted{.regs = slot.fixed,
                             .kind = slot.fixed.count > 0 ? Kind::Register : Kind::Integer};
      const bool isOmitted = position == spelling_.operandCount || (skipsVcc && slot.fixed.count > 0);
      const SpelledOperand& operand = isOmitted ? omitted : spelling_.operands()[position++];
      if (operand.kind == Kind::Register) {
        addRegister(slot, operand);
      } else if (operand.isNumber()) {
        if (&operand != leftOut)
          sign(operand.kind == Kind::Unresolved ? static_cast<uint64_t>(operand.value)
                                                : constantBits(slot, operand));
        if (!hasOwnLiteral(form_)) literal = std::max(literal, literalBytes(form_, slot, operand, chip_));
      } else {
        addSpecial(slot, operand);
      }
      sign(operand.isNumber() ? 1 : decorationBits(operand));
    }
    out_.sizeBytes = std::max(out_.sizeBytes, static_cast<uint8_t>(form_.sizeBytes + literal));
  }

  static uint64_t decorationBits(const SpelledOperand& operand) {
    uint64_t bits = 0;
    if (operand.decorations.empty()) return bits;
    for (const Decoration decoration :
         {Decoration::Neg, Decoration::Abs, Decoration::Sext, Decoration::HighHalf})
      bits = (bits | (operand.decorations.has(decoration) ? 1U : 0U)) << 1U;
    return bits;
  }

  void addRegister(const Slot& slot, const SpelledOperand& operand) {
    const RegHalf half = operand.decorations.has(Decoration::LowHalf)    ? RegHalf::Low
                         : operand.decorations.has(Decoration::HighHalf) ? RegHalf::High
                                                                         : RegHalf::Both;
    // The hardware writes it whenever a memory access faults.
    if (operand.regs.overlaps({reg::kXnackMaskLo, 2})) out_.traits.add(Trait::SideEffect);
    const BankField bank = operand.regs.file() == RegFile::Vgpr ? slot.bank : BankField::None;
    out_.addOperand({operand.regs, slot.role, bank, slot.read || half != RegHalf::Both, slot.written, half});
  }

  void addSpecial(const Slot& slot, const SpelledOperand& operand) {
    sign(mixHash(static_cast<uint64_t>(operand.special) + 2, static_cast<uint64_t>(operand.value)));
    const auto read = [&](Reg first, unsigned count, Role role) {
      out_.addOperand({{first, static_cast<uint16_t>(count)}, role, BankField::None, true, false});
    };
    switch (operand.special) {
      case SpecialSource::VccZero:
      case SpecialSource::ExecZero:
        out_.traits.add(Trait::ReadsZeroFlag);
        read(operand.special == SpecialSource::VccZero ? reg::kVccLo : reg::kExecLo,
             kChips[chip_].waveSize / 32, slot.role);
        break;
      case SpecialSource::Scc: read(reg::kScc, 1, slot.role); break;
      case SpecialSource::ExitingWave: out_.traits.add(Trait::SideEffect); break;
      case SpecialSource::LdsDirect:
        out_.traits |= {Trait::M0Lds, Trait::SideEffect};  // it reads LDS past the DS queue
        read(reg::kM0, 1, Role::Hidden);
        break;
      case SpecialSource::ScratchBaseLo:
      case SpecialSource::ScratchBaseHi: {
        const bool isHigh = operand.special == SpecialSource::ScratchBaseHi;
        out_.traits.add(Trait::ReadsScratchBase);
        read(isHigh ? kScratchBaseLo + 1 : kScratchBaseLo, !isHigh && (slot.widths & 2U) == 0 ? 2 : 1,
             Role::ScratchBase);
        break;
      }
      default: break;
    }
  }

  void markResultRead() {
    if (out_.operandCount > 0 && out_.operands()[0].written && out_.operands()[0].regs.isVector())
      out_.operands()[0].read = true;
  }

  void addVectorDetails() {
    out_.reuseA = modifiers_.value(Effect::ReuseA) != 0;
    out_.reuseB = modifiers_.value(Effect::ReuseB) != 0;
    if (form_.encoding == Encoding::Sdwa && !out_.is(Trait::Compare)) {
      constexpr uint32_t kByte0 = 0;
      constexpr uint32_t kWord0 = 4;
      if (const uint32_t part = modifiers_.value(Effect::DstSel, kSdwaWholeDword); part != kSdwaWholeDword)
        out_.traits.add(part == kByte0 || part == kWord0 ? Trait::DstSelectLow : Trait::DstSelect);
      if (modifiers_.value(Effect::DstUnused, kSdwaPreserveUnused) == kSdwaPreserveUnused) markResultRead();
    }
    if (out_.is(Trait::Matrix)) {
      addMatrixDetails();
    } else if (form_.encoding == Encoding::Vop3p || form_.encoding == Encoding::E64 ||
               form_.encoding == Encoding::E64Dpp) {
      addFieldSelection();
    }
  }

  void addFieldSelection() {
    const auto sources = static_cast<unsigned>(std::ranges::count(form_.slots, false, &Slot::written));
    const uint32_t allSources = (1U << sources) - 1;
    const uint32_t highHalves =
        modifiers_.value(Effect::OpSelHi, form_.quirks.has(Quirk::HighHalvesOn) ? allSources : 0) &
        allSources;
    sign(highHalves);
    if (form_.encoding == Encoding::Vop3p) {
      if ((highHalves & 1U) != 0) out_.traits.add(Trait::PackedForward);
      if (out_.is(Trait::PackedF32) && sources == 3 &&
          (highHalves & modifiers_.value(Effect::OpSel) & 2U) != 0)
        out_.traits.add(Trait::BroadcastsHigh);
      return;
    }
    // The op_sel bits after those of the sources choose the part of the destination.
    const bool isNarrow = form_.quirks.has(Quirk::NarrowResult);
    const bool isScaled = form_.quirks.has(Quirk::ScaledConversion);
    if (modifiers_.value(Effect::OpSel) >> (isNarrow ? 2 : sources) != 0) {
      out_.traits.add(isScaled ? Trait::CvtScaleHigh : Trait::DstSelect);
      markResultRead();
    } else if (isScaled && isNarrow && !out_.is(Trait::CvtScaleHigh)) {
      out_.traits.add(Trait::CvtScaleLow);
    }
  }

  void addMatrixDetails() {
    MatrixFigures figures = form_.matrix;
    if (form_.quirks.has(Quirk::FormatsDecide))
      figures =
          figuresForFormats(form_, modifiers_.value(Effect::FormatA), modifiers_.value(Effect::FormatB));
    out_.matrixPasses = figures.passes;
    out_.matrixCycles = figures.cycles;
    out_.coexecSlots = figures.coexecSlots;
    out_.coexecSlotsIsa = figures.coexecSlotsIsa;

    sign(modifiers_.value(Effect::OpSelHi) & 3U);
    if (out_.is(Trait::Sparse)) {
      const Operand result = out_.operands()[0];
      out_.addOperand({result.regs, Role::MatrixC, result.bank, true, false});
    }
  }

  void addMemoryDetails() {
    unsigned sent = 0;
    unsigned received = 0;
    for (const Operand& operand : out_.operands()) {
      if (operand.role == Role::Data) sent += operand.regs.count;
      if (operand.role == Role::Result) received += operand.regs.count;
    }
    out_.dwords = static_cast<uint8_t>(sent + received == 0 ? form_.dwords : std::max(sent, received));
    out_.imm = modifiers_.value(Effect::Offset) | modifiers_.value(Effect::SecondOffset) << 8U;

    if (out_.is(Trait::Vmem) && out_.is(Trait::Store) && std::max(sent, received) > 2)
      out_.traits.add(Trait::WideStore);
    const bool isBuffer = form_.encoding == Encoding::Mubuf || form_.encoding == Encoding::Mtbuf;
    if (isBuffer && spelling_.operandCount > 0 && spelling_.operands().back().kind == Kind::Register)
      out_.traits.add(Trait::RegisterSoffset);
    const bool bypassesCache = (modifiers_.value(Effect::Glc) | modifiers_.value(Effect::Sc1) |
                                modifiers_.value(Effect::Scope)) != 0;
    if (bypassesCache && !out_.is(Trait::Atomic)) out_.traits.add(Trait::Coherent);
    // The status dword is written only after a fault, and an odd number of halves leaves one as it was.
    if ((modifiers_.value(Effect::Tfe) | modifiers_.value(Effect::HalfData)) != 0) markResultRead();
    if (modifiers_.value(Effect::Gds) != 0) {
      out_.traits.add(Trait::Gds);
      addOnce({{reg::kM0, 1}, Role::Hidden, BankField::None, true, false});
    }
  }

  void addScalarDetails() {
    std::array<uint32_t, 2> constants{};
    size_t count = 0;
    for (size_t i = 0; i < spelling_.operandCount && count < constants.size(); ++i)
      if (const SpelledOperand& operand = spelling_.operands()[i];
          operand.isNumber() && operand.kind != Kind::Unresolved)
        constants[count++] = static_cast<uint32_t>(constantBits(form_.slots[i], operand));

    constexpr Traits kWithImmediate{Trait::Barrier, Trait::Message, Trait::Setreg,
                                    Trait::Getreg,  Trait::Sleep,   Trait::SetPriority};
    if (out_.isFiller() || out_.isAny(kWithImmediate)) out_.imm = constants[0];
    // The ids of the workgroup's and the cluster's barrier are negative, in fields of different widths.
    if (out_.is(Trait::Barrier)) out_.imm = static_cast<uint32_t>(static_cast<int16_t>(out_.imm));
    if (out_.is(Trait::Wait)) out_.waits = decodeWait(form_.opcode->mnemonic, out_.imm);
    if (out_.is(Trait::Setreg)) out_.value = constants[1];
    if (out_.is(Trait::SetVskip)) {
      const bool allClear = spelling_.operands().front().kind == Kind::Integer && constants[0] == 0;
      out_.imm = allClear ? 0 : count < 2 ? 1 : constants[0] >> (constants[1] & 31U) & 1U;
    }
    if (out_.isAny({Trait::Setreg, Trait::Getreg})) addHardwareRegister(Hwreg::decode(out_.imm).id);
  }

  void addHardwareRegister(uint32_t id) {
    if (id == Hwreg::kMode)
      out_.addOperand({{reg::kMode, 1}, Role::Hidden, BankField::None, true, out_.is(Trait::Setreg)});
    if (hasFeature(chip_, Feature::ScratchBaseHwreg) && out_.is(Trait::Getreg) &&
        (id == Hwreg::kScratchBaseLo || id == Hwreg::kScratchBaseHi)) {
      out_.traits.add(Trait::ReadsScratchBase);
      const auto half = static_cast<Reg>(kScratchBaseLo + id - Hwreg::kScratchBaseLo);
      out_.addOperand({{half, 1}, Role::ScratchBase, BankField::None, true, false});
    }
  }

  const Form& form_;
  const Spelling& spelling_;
  const Modifiers& modifiers_;
  Chip chip_;
  Instruction& out_;
};

}  // namespace

std::optional<uint64_t> literalOf(const Form& form, const Slot& slot, SpelledOperand operand) {
  const bool isOwn = slot.kinds.has(OperandKind::Immediate) && !slot.plain;
  if (!operand.isNumber() || !(isOwn || slot.kinds.has(OperandKind::Constant))) return std::nullopt;
  const bool isForced = isOwn || isForcedLiteral(operand) || form.quirks.has(Quirk::OnlyLiterals);
  if (!kShortEncodings.has(form.encoding)) operand.decorations = {};
  const uint64_t bits = constantBits(slot, operand);
  const bool isInline = slot.packed
                            ? isInlineInteger(static_cast<int32_t>(bits)) ||
                                  (!form.quirks.has(Quirk::RealsAreLiterals) && isInlineReal(bits, slot.type))
                            : isInlineConstant(bits, slot.type);
  return isInline && !isForced ? std::nullopt : std::optional(bits);
}

bool hasRoomForLiteral(const Form& form, Chip chip) {
  if (!hasFeature(chip, Feature::LongFormLiterals))
    return kShortEncodings.has(form.encoding) && (form.sizeBytes == 4 || hasOwnLiteral(form));
  return kShortEncodings.has(form.encoding) || form.encoding == Encoding::E64 ||
         form.encoding == Encoding::Vop3p;
}

void applyForm(const Form& form, const Spelling& spelling, Chip chip, const SpelledOperand* leftOut,
               Instruction& instruction) {
  Filler(form, spelling, chip, instruction).run(leftOut);
}

void orderPairOperands(Instruction& pair) {
  const std::span<Operand> operands = pair.operands();
  const auto isHidden = [](const Operand& operand) {
    return operand.role == Role::Mask || operand.role == Role::Hidden;
  };
  for (auto next = operands.begin(); next != operands.end(); ++next)
    if (!isHidden(*next)) std::rotate(std::find_if(operands.begin(), next, isHidden), next, next + 1);
}

}  // namespace asmopt
