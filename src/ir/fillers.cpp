#include "ir/fillers.h"

#include <fmt/core.h>

#include "isa/opcodes.h"

namespace asmopt {
namespace {

Instruction draft(Traits traits, uint32_t imm, const Instruction& place) {
  Instruction filler;
  filler.traits = traits;
  filler.imm = imm;
  filler.sizeBytes = 4;
  filler.mode = place.mode;
  filler.banks = place.banks;
  filler.banksInDoubt = place.banksInDoubt;
  filler.inSubroutine = place.inSubroutine;
  return filler;
}

std::string delayText(uint32_t imm) {
  const auto dependence = [](uint32_t id) {
    if (id <= 4) return fmt::format("VALU_DEP_{}", id);
    return id <= 7 ? fmt::format("TRANS32_DEP_{}", id - 4) : fmt::format("SALU_CYCLE_{}", id - 8);
  };
  std::string text = fmt::format("s_delay_alu instid0({})", dependence(imm & 15));
  const uint32_t skip = imm >> 4 & 7;
  if (skip != 0) text += skip == 1 ? " | instskip(NEXT)" : fmt::format(" | instskip(SKIP_{})", skip - 1);
  if (const uint32_t second = imm >> 7 & 15) text += fmt::format(" | instid1({})", dependence(second));
  return text;
}

std::string textOf(const Instruction& filler) {
  if (filler.is(Trait::Wait)) return spellWait(filler.waits);
  if (filler.is(Trait::ScalarNop)) return fmt::format("s_nop {}", filler.imm);
  if (filler.is(Trait::SetBanks)) return fmt::format("s_set_vgpr_msb {:#x}", filler.imm);
  if (filler.is(Trait::Clause)) return fmt::format("s_clause {:#x}", filler.imm);
  return filler.is(Trait::DelayAlu) ? delayText(filler.imm) : "v_nop";
}

}  // namespace

void draftWaits(const WaitCounts& counts, const Instruction& place, std::vector<Instruction>& out) {
  for (const WaitCounts& part : splitWaits(counts)) {
    out.push_back(draft({Trait::Sopp, Trait::Wait}, 0, place));
    out.back().waits = part;
  }
}

Instruction draftScalarNop(int waitStates, const Instruction& place) {
  return draft({Trait::Sopp, Trait::ScalarNop}, static_cast<uint32_t>(waitStates - 1), place);
}

Instruction draftVectorNop(const Instruction& place) {
  return draft({Trait::Valu, Trait::VectorNop}, 0, place);
}

Instruction draftSetBanks(uint8_t banks, uint8_t previous, const Instruction& place) {
  // By convention the high byte records the setting that is left.
  Instruction filler = draft({Trait::Sopp, Trait::SetBanks}, uint32_t{previous} << 8 | banks, place);
  filler.banks = previous;
  return filler;
}

Instruction draftClause(int members, const Instruction& place) {
  return draft({Trait::Sopp, Trait::Clause}, static_cast<uint32_t>(members - 1), place);
}

Instruction draftDelayAlu(uint32_t imm, const Instruction& place) {
  return draft({Trait::Sopp, Trait::DelayAlu}, imm, place);
}

void finishFiller(Program& program, Instruction& draft, std::string note) {
  std::string text = textOf(draft);
  draft.opcode = findOpcode(program.target.chip, std::string_view(text).substr(0, text.find(' ')));
  draft.text = program.addString(std::move(text));
  draft.note = note.empty() ? kNone : program.addString(std::move(note));
  if (draft.id == kNone) draft.id = program.nextId++;
}

}  // namespace asmopt
