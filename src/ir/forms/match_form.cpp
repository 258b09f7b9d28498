// Chooses among the forms of a mnemonic as the assembler does: the first that the operands fit.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ir/forms/spelling.h"
#include "isa/constants.h"

namespace asmopt {
namespace {

using Kind = SpelledOperand::Kind;

/// In the order checked: the form that fails last is the one that the author most likely meant.
enum class Fault : uint8_t {
  Encoding,
  Count,
  WrongKind,
  Decoration,
  ShortHalf,
  Width,
  Alignment,
  Modifiers,
  Reach,  // no error here: see ir/forms/constraints.h
  None
};

struct Verdict {
  Fault fault = Fault::None;
  size_t operand = 0;
  const Slot* slot = nullptr;
  std::string_view detail;
};

bool fitsKind(const Slot& slot, const SpelledOperand& operand) {
  if (operand.kind == Kind::Off) return slot.kinds.has(OperandKind::Off);
  if (operand.isNumber()) return slot.kinds.hasAny({OperandKind::Constant, OperandKind::Immediate});
  if (operand.special == SpecialSource::LdsDirect) return !slot.written && slot.kinds.has(OperandKind::Vgpr);
  if (operand.kind == Kind::Special)
    return slot.kinds.hasAny({OperandKind::Scalar, OperandKind::Constant}) || slot.role == Role::MatrixC;
  switch (operand.regs.file()) {
    case RegFile::Vgpr: return slot.kinds.has(OperandKind::Vgpr);
    case RegFile::Agpr: return slot.kinds.has(OperandKind::Agpr);
    case RegFile::M0: return slot.kinds.hasAny({OperandKind::Scalar, OperandKind::M0});
    default: return slot.kinds.has(OperandKind::Scalar) || operand.regs == slot.fixed;
  }
}

bool fitsDecorations(const Form& form, const Slot& slot, const SpelledOperand& operand) {
  if (!operand.decorations.hasAny({Decoration::Neg, Decoration::Abs, Decoration::Sext})) return true;
  if (slot.written) return false;
  constexpr Encodings kWithFields{Encoding::E64,    Encoding::Vop3p,  Encoding::Sdwa,  Encoding::Dpp,
                                  Encoding::E64Dpp, Encoding::Vopd3X, Encoding::Vopd3Y};
  // Where the encoding has no field for them, the assembler folds neg and abs into a constant.
  if (!operand.decorations.has(Decoration::Sext))
    return kWithFields.has(form.encoding) || operand.kind == Kind::Real ||
           (operand.isNumber() && bitWidth(slot.type) < 64);
  return form.opcode->encodings.has(Encoding::Sdwa) && form.encoding == Encoding::E64
             ? form.opcode->mnemonic.starts_with("v_ldexp")
             : kWithFields.has(form.encoding);
}

Fault faultOf(const Form& form, const Slot& slot, const SpelledOperand& operand) {
  if (!fitsKind(slot, operand)) return Fault::WrongKind;
  if (!fitsDecorations(form, slot, operand)) return Fault::Decoration;
  if (operand.kind != Kind::Register) return Fault::None;
  // The short encodings choose the half with the top bit of the register's number.
  constexpr Reg kFirstWithoutShortHalves = reg::kVgpr0 + 128;
  const bool isShort = form.encoding == Encoding::E32 || form.encoding == Encoding::Dpp;
  if (isShort && operand.regs.first >= kFirstWithoutShortHalves &&
      operand.decorations.hasAny({Decoration::LowHalf, Decoration::HighHalf}))
    return Fault::ShortHalf;
  if ((slot.widths >> operand.regs.count & 1U) == 0) return Fault::Width;
  return slot.mustBeEven(operand.regs) && operand.regs.first % 2 != 0 ? Fault::Alignment : Fault::None;
}

/// A buffer operation has one address register for each of `idxen` and `offen`, before its descriptor.
bool addressFitsModifiers(const Spelling& spelling) {
  if (spelling.operandCount < 3) return true;
  const unsigned wanted =
      spelling.modifiers.value(Effect::OffsetRegister) + spelling.modifiers.value(Effect::IndexRegister);
  return spelling.operands()[spelling.operandCount - 3].regs.count == wanted;
}

bool inputsFitFormats(const Form& form, const Spelling& spelling) {
  constexpr std::array<unsigned, 5> kBitsOfFormat{8, 8, 6, 6, 4};
  const unsigned registersPerBit = form.matrix.passes > 0 ? 1 : 2;
  const auto fits = [&](size_t operand, Effect effect) {
    const uint32_t format = spelling.modifiers.value(effect);
    return format >= kBitsOfFormat.size() ||
           spelling.operands()[operand].regs.count == kBitsOfFormat[format] * registersPerBit;
  };
  return fits(1, Effect::FormatA) && fits(2, Effect::FormatB);
}

/// Empty if the modifiers agree with the form and the operands.
std::string_view modifierConflict(const Form& form, const Spelling& spelling) {
  const Modifiers& modifiers = spelling.modifiers;
  if (form.traits.has(Trait::Dpp) && !modifiers.has(Effect::DppControl) && !modifiers.has(Effect::Dpp8))
    return "a DPP instruction needs a lane control such as quad_perm or row_shr";
  const auto isDecorated = [](const SpelledOperand& operand) {
    return operand.decorations.hasAny({Decoration::Neg, Decoration::Abs, Decoration::Sext});
  };
  if (form.encoding == Encoding::Dpp && modifiers.has(Effect::Dpp8) &&
      std::ranges::any_of(spelling.operands(), isDecorated))
    return "dpp8 takes neg, abs and sext only in the 64-bit encoding";
  if (form.quirks.has(Quirk::FormatsDecide) && !inputsFitFormats(form, spelling))
    return "the widths of A and B do not suit their formats";
  if (!form.traits.hasAny({Trait::Vmem, Trait::Smem})) return {};

  const bool hasLds = modifiers.value(Effect::Lds) != 0;
  const bool isTransfer = form.traits.hasAny({Trait::LdsFill, Trait::LdsDrain});
  if (hasLds && !isTransfer) return "an operation with `lds` has no register to load or store";
  if (!hasLds && isTransfer && form.opcode->mnemonic.find("_lds") == std::string_view::npos)
    return "the destination register is missing";
  if (form.traits.has(Trait::Atomic) && !form.traits.has(Trait::Image)) {
    const bool returns = modifiers.value(Effect::Glc) != 0 ||
                         (modifiers.value(Effect::TemporalHint) & kAtomicReturnsHint) != 0;
    if (returns != form.slots.front().written)
      return "an atomic has a destination exactly if it has glc, sc0 or th:TH_ATOMIC_RETURN";
  }
  if (form.encoding != Encoding::Mubuf && form.encoding != Encoding::Mtbuf) return {};
  return addressFitsModifiers(spelling) ? "" : "the address needs one register for each of idxen and offen";
}

size_t vccSlots(const Form& form) {
  return static_cast<size_t>(
      std::ranges::count_if(form.slots, [](const Slot& slot) { return slot.kinds.has(OperandKind::Vcc); }));
}

Verdict judge(const Form& form, const Spelling& spelling) {
  const bool suffixAllows = spelling.encodings.empty() || spelling.encodings.has(form.encoding);
  if (!suffixAllows || !spelling.modifiers.allow(form.encoding)) return {Fault::Encoding};
  const bool skipsVcc = omitsVcc(form, spelling.operandCount);
  const bool skipsLast = spelling.operandCount + 1 == form.slots.size() && form.slots.back().optional;
  if (spelling.operandCount != form.slots.size() && !skipsVcc && !skipsLast) return {Fault::Count};

  size_t position = 0;
  Fault rest = Fault::None;
  for (const Slot& slot : form.slots) {
    if (position == spelling.operandCount) break;
    if (skipsVcc && slot.kinds.has(OperandKind::Vcc)) continue;
    const Fault fault = faultOf(form, slot, spelling.operands()[position]);
    if (fault != Fault::None) return {fault, position, &slot};
    if (!slot.reaches(spelling.operands()[position++].regs)) rest = Fault::Reach;
  }
  const std::string_view conflict = modifierConflict(form, spelling);
  return {conflict.empty() ? rest : Fault::Modifiers, position, nullptr, conflict};
}

std::string describeKinds(const Slot& slot) {
  if (slot.kinds.has(OperandKind::Vcc)) return registerName(slot.fixed);
  constexpr EnumArray<OperandKind, std::string_view> kNames{
      {"a VGPR", "an AGPR", "a scalar register", "a constant", "a constant", "`off`", "vcc", "m0"}};
  std::string text;
  for (const OperandKind kind : allOf<OperandKind>())
    if (slot.kinds.has(kind)) text.append(text.empty() ? "" : " or ").append(kNames[kind]);
  return text;
}

std::string describeCounts(const Spelling& spelling) {
  size_t fewest = SIZE_MAX;
  size_t most = 0;
  for (const Form& form : spelling.opcode->forms) {
    if (judge(form, spelling).fault != Fault::Count) continue;
    fewest = std::min(fewest, form.slots.size());
    most = std::max(most, form.slots.size());
  }
  const std::string range = fewest == most ? fmt::to_string(most) : fmt::format("{} or {}", fewest, most);
  return fmt::format("{} operand{}", range, most == 1 ? "" : "s");
}

// CDNA5 7.8: results of opposite parity; sources in one position are one register or in different banks.
bool fitsShortPair(const Spelling& x, const Spelling& y) {
  if (x.operands()[0].regs.first % 2 == y.operands()[0].regs.first % 2) return false;
  // The second of two moves reads through another port.
  if (x.operandCount == 2 && y.operandCount == 2) return true;
  for (size_t i = 1; i < std::min(x.operandCount, y.operandCount); ++i) {
    const RegRange left = x.operands()[i].regs;
    const RegRange right = y.operands()[i].regs;
    const bool areVectors = left.count > 0 && right.count > 0 && left.isVector() && right.isVector();
    if (areVectors && left != right && left.first % 4 == right.first % 4) return false;
  }
  return true;
}

}  // namespace

bool omitsVcc(const Form& form, size_t operandCount) {
  return operandCount < form.slots.size() && operandCount + vccSlots(form) == form.slots.size();
}

const Form* matchForm(const Spelling& spelling) {
  const Form* nearest = nullptr;
  for (const Form& form : spelling.opcode->forms) {
    const Fault fault = judge(form, spelling).fault;
    if (fault == Fault::None) return &form;
    if (fault == Fault::Reach && nearest == nullptr) nearest = &form;
  }
  return nearest;
}

Mismatch explainMismatch(const Spelling& spelling, Chip chip) {
  Verdict best{Fault::Encoding};
  const auto progress = [](const Verdict& verdict) {
    return std::tuple(verdict.fault > Fault::Count, verdict.operand, verdict.fault);
  };
  for (const Form& form : spelling.opcode->forms)
    if (const Verdict verdict = judge(form, spelling); progress(verdict) >= progress(best)) best = verdict;

  const std::string_view mnemonic = spelling.opcode->mnemonic;
  if (best.fault == Fault::Encoding)
    return {fmt::format("{} has no encoding on {} with this suffix and these modifiers", mnemonic,
                        chipName(chip))};
  if (best.fault == Fault::Count)
    return {fmt::format("{} takes {}, not {}", mnemonic, describeCounts(spelling), spelling.operandCount)};
  if (best.fault == Fault::Modifiers) return {fmt::format("{}: {}", mnemonic, best.detail)};

  const SpelledOperand& operand = spelling.operands()[best.operand];
  std::string problem = "cannot take neg, abs or sext here";
  if (best.fault == Fault::WrongKind) problem = "must be " + describeKinds(*best.slot);
  if (best.fault == Fault::ShortHalf) problem = "must be a half of v0 to v127 in the 32-bit encoding";
  if (best.fault == Fault::Alignment)
    problem = fmt::format("must start at an even register on {}", chipName(chip));
  if (best.fault == Fault::Width) {
    const int width = std::countr_zero(best.slot->widths);
    problem =
        fmt::format("must be {} register{} wide, not {}", width, width == 1 ? "" : "s", operand.regs.count);
  }
  return {fmt::format("operand {} of {}, `{}`, {}", best.operand + 1, mnemonic, operand.text, problem),
          &operand};
}

void choosePairEncoding(Spelling& x, Spelling& y) {
  const auto fit = [&](Encoding first, Encoding second) {
    x.encodings = {first};
    y.encodings = {second};
    return matchForm(x) != nullptr && matchForm(y) != nullptr;
  };
  const bool areShort = fit(Encoding::VopdX, Encoding::VopdY);
  if (areShort && fitsShortPair(x, y)) return;
  // A pair that only the short encoding can spell stays short, whatever its registers.
  if (!fit(Encoding::Vopd3X, Encoding::Vopd3Y) && areShort) fit(Encoding::VopdX, Encoding::VopdY);
}

}  // namespace asmopt
