#include "verify/validate/outline.h"

#include <algorithm>

#include "ir/intent.h"
#include "isa/table/opcodes.h"

namespace asmopt::validator {
namespace {

bool isSelfMove(const Instruction& item) {
  const auto operands = item.operands();
  if (operands.size() < 2 || operands[0].regs != operands[1].regs || operands[1].role != Role::Source)
    return false;
  // DPP and SDWA forms move data between lanes or bytes.
  if (operands[0].read || item.isAny({Trait::Dpp, Trait::DstSelect, Trait::DstSelectLow})) return false;
  const std::string_view mnemonic = mnemonicOf(*item.opcode);
  if (mnemonic == "v_mov_b32") return item.sizeBytes == 4;
  return mnemonic == "s_mov_b64" && operands[0].regs.file() == RegFile::Vcc;
}

bool isModeSwitch(const Instruction& item) {
  constexpr uint32_t kExpertModeField = 26 | (2 - 1) << 11;  // hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2)
  return item.is(Trait::Setreg) && item.imm == kExpertModeField && (item.value == 0 || item.value == 2) &&
         mnemonicOf(*item.opcode) == "s_setreg_imm32_b32";
}

Part classify(const Instruction& item, Target target) {
  if (item.kind == ItemKind::Label) return Part::Label;
  if (!item.isInstruction()) return Part::Work;
  if (item.isFiller()) return Part::Filler;
  if (isSelfMove(item)) return Part::SelfMove;
  return target.has(Feature::ExpertMode) && isModeSwitch(item) ? Part::ModeSwitch : Part::Work;
}

}  // namespace

Outline::Outline(const Program& source, const Outline* original) : program(source), cfg(cfgOf(source)) {
  if (original == nullptr) deliberate = findDeliberatePadding(source.items);
  classifyItems(original);
  findNodes();
}

void Outline::classifyItems(const Outline* original) {
  parts.reserve(program.items.size());
  work.reserve(program.items.size());
  for (const Instruction& item : program.items) {
    parts.push_back(classify(item, program.target));
    if (parts.back() != Part::Work) continue;
    if (item.is(Trait::End)) {
      const Instruction* previous = work.empty() ? nullptr : &program.items[work.back()];
      const bool writesBack =
          previous != nullptr && previous->isInstruction() && mnemonicOf(*previous->opcode) == "s_dcache_wb";
      const size_t end = endsWithWriteback_.size();
      endsWithWriteback_.push_back(writesBack);
      if (writesBack && original != nullptr && end < original->endsWithWriteback_.size() &&
          !original->endsWithWriteback_[end]) {
        parts[work.back()] = Part::AddedWriteback;
        work.pop_back();
      }
    }
    if (item.kind == ItemKind::Opaque) opaqueWork.push_back(static_cast<uint32_t>(work.size()));
    work.push_back(positionOf(item));
  }
}

void Outline::findNodes() {
  landings.resize(cfg.blocks.size());
  uint32_t next = 0;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const uint32_t begin = next;
    while (next < work.size() && work[next] < cfg.blocks[index].end) ++next;
    if (next == begin) continue;
    landings[index].node = static_cast<uint32_t>(nodes.size());
    nodes.push_back({index, begin, next});
  }
  // A block without work has no branch, so it can only fall through.
  for (size_t index = cfg.blocks.size(); index-- > 0;) {
    const Block& block = cfg.blocks[index];
    Landing& landing = landings[index];
    if (landing.node != kNone || block.successors.empty()) continue;
    landing = landings[block.successors.front()];
    const bool banksAreSetLater = landing.banks.has_value();
    for (const Instruction& item : itemsOf(program, block)) {
      if (item.is(Trait::SetBanks) && !banksAreSetLater) landing.banks = item.imm & 0xff;
      landing.waits.tighten(item.waits);
      landing.issueSlots += issueSlotsOf(item);
    }
  }
}

uint32_t Outline::workFrom(uint32_t position) const {
  return static_cast<uint32_t>(std::ranges::lower_bound(work, position) - work.begin());
}

std::span<const Instruction> Outline::paddingBefore(uint32_t index) const {
  const size_t begin = index == 0 ? 0 : work[index - 1] + 1;
  const size_t end = index < work.size() ? work[index] : program.items.size();
  return std::span(program.items).subspan(begin, end - begin);
}

std::span<const Instruction> Outline::paddingIn(uint32_t node, uint32_t index) const {
  const Node& extent = nodes[node];
  const uint32_t begin = index == extent.begin ? blockOf(extent).begin : work[index - 1] + 1;
  const uint32_t end = index == extent.end ? blockOf(extent).end : work[index];
  return std::span(program.items).subspan(begin, end - begin);
}

std::span<const uint32_t> Outline::calleesOf(const Block& block) const {
  if (block.callees == kNone) return {};
  return cfg.subroutines[block.callees].entries;
}

uint32_t Outline::issueSlotsOf(const Instruction& item) const {
  constexpr uint32_t kLongestNop = 15;
  if (item.kind == ItemKind::Opaque) return 1;
  if (!item.isInstruction()) return 0;
  if (item.is(Trait::ScalarNop)) return std::min(item.imm, kLongestNop) + 1;
  // Where hazards count VALU slots, waits, bank switches and hints take no issue cycle of their own.
  return !program.target.has(Feature::ValuSlotHazards) || !item.isFiller() || item.is(Trait::VectorNop) ? 1
                                                                                                        : 0;
}

WaitCounts waitsOf(std::span<const Instruction> padding) {
  WaitCounts waits;
  for (const Instruction& item : padding) waits.tighten(item.waits);
  return waits;
}

bool isAtLeastAsTight(const WaitCounts& waits, const WaitCounts& other) {
  return std::ranges::all_of(allOf<Counter>(),
                             [&](Counter counter) { return waits[counter] <= other[counter]; });
}

}  // namespace asmopt::validator
