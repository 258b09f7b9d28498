#include "verify/validate/outline.h"

#include <algorithm>
#include <functional>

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
  parts_.reserve(program.items.size());
  const Instruction* lastWork = nullptr;
  for (const Instruction& item : program.items) {
    if (parts_.emplace_back(classify(item, program.target)) != Part::Work) continue;
    if (item.is(Trait::End)) {
      const bool writesBack =
          lastWork != nullptr && lastWork->isInstruction() && mnemonicOf(*lastWork->opcode) == "s_dcache_wb";
      const size_t end = endsWithWriteback_.size();
      endsWithWriteback_.push_back(writesBack);
      if (writesBack && original != nullptr && end < original->endsWithWriteback_.size() &&
          !original->endsWithWriteback_[end])
        parts_[program.positionOf(*lastWork)] = Part::AddedWriteback;
    }
    hasOpaque = hasOpaque || item.kind == ItemKind::Opaque;
    lastWork = &item;
  }
  for (uint32_t block = 0; block < cfg.blocks.size(); ++block)
    if (std::ranges::any_of(itemsOf(program, cfg.blocks[block]), std::bind_front(&Outline::isWork, this)))
      nodes.push_back(block);

  if (original != nullptr) return;
  held_ = findDeliberatePadding(program.items);
  for (uint32_t at = 0; at < parts_.size(); ++at) {
    const Instruction& item = program.items[at];
    if (parts_[at] == Part::ModeSwitch || (item.pinned && item.isInstruction())) held_[at] = true;
    if (item.kind == ItemKind::Opaque) holdAround(at);
  }
}

/// Opaque code may be either end of a hazard, so within a hazard's reach no distance to it may shrink.
void Outline::holdAround(uint32_t opaque) {
  const Block& block = blockOf(program.items[opaque]);
  for (const uint32_t step : {1U, ~0U}) {
    int passed = 0;
    for (uint32_t at = opaque + step; at < parts_.size() && passed < program.target.info().hazardReach;
         at += step) {
      const Instruction& item = program.items[at];
      if (item.kind == ItemKind::Opaque ||
          ((at < block.begin || at >= block.end) && (passed > 0 || isWork(item))))
        break;
      passed += isWork(item) ? 1 : 0;
      if (isWork(item) || item.isAny({Trait::Wait, Trait::ScalarNop, Trait::VectorNop})) held_[at] = true;
    }
  }
}

const Instruction* Outline::workFrom(const Instruction& item) const {
  const auto work = std::find(parts_.begin() + program.positionOf(item), parts_.end(), Part::Work);
  return work != parts_.end() ? &program.items[static_cast<size_t>(work - parts_.begin())] : nullptr;
}

std::span<const Instruction> Outline::paddingBefore(const Instruction& item) const {
  const Instruction* first = &item;
  while (first != program.items.data() && !isWork(first[-1])) --first;
  return {first, &item};
}

uint32_t Outline::nodeOf(uint32_t block) const {
  return static_cast<uint32_t>(std::ranges::lower_bound(nodes, block) - nodes.begin());
}

bool isAtLeastAsTight(const WaitCounts& waits, const WaitCounts& other) {
  return std::ranges::all_of(allOf<Counter>(),
                             [&](Counter counter) { return waits[counter] <= other[counter]; });
}

bool Outline::mayGoAnywhere() const {
  const auto leaves = [](const Block& block) { return block.returns && !block.inSubroutine; };
  return hasOpaque || std::ranges::any_of(cfg.blocks, leaves);
}

bool sameOperation(const Instruction& left, const Instruction& right) {
  if (left.kind != right.kind || left.opcode != right.opcode) return false;
  // A pass gives its fillers no signature.
  if (left.isFiller()) return left.is(Trait::Wait) ? left.waits == right.waits : left.imm == right.imm;
  return left.signature == right.signature && std::ranges::equal(left.operands(), right.operands());
}

bool standsFor(const Instruction& padding, const Instruction& old) {
  if (old.pinned || !old.isAny({Trait::Wait, Trait::ScalarNop})) return sameOperation(padding, old);
  return old.is(Trait::Wait) ? padding.is(Trait::Wait) && isAtLeastAsTight(padding.waits, old.waits)
                             : padding.is(Trait::ScalarNop) && padding.imm >= old.imm;
}

}  // namespace asmopt::validator
