#include "ir/intent.h"

#include "isa/rules/rules.h"

namespace asmopt {
namespace {

using enum Trait;

/// The guides and known workarounds put nops beside these: 16 after s_icache_inv, two v_nop before and an
/// s_nop after s_setreg (ROCm/aiter PR 4155), one before a VGPR release. Beside a clock they set a delay.
bool changesWaveState(const Instruction& item) {
  return item.isAny({Setreg, SetVskip, IndexOn, IndexOff, Message, Clock, Sleep, SideEffect}) ||
         (item.isAny({CacheInvalidate, CacheWriteback}) && !item.is(Vmem));
}

/// The bits of a mask that name the instruction. Source: LLVM's AMDGPUUsage, llvm.amdgcn.sched.barrier.
uint32_t kindsOf(const Instruction& item) {
  constexpr uint32_t kAlu = 0x1;
  constexpr uint32_t kValu = 0x2;
  constexpr uint32_t kSalu = 0x4;
  constexpr uint32_t kMatrix = 0x8;
  constexpr uint32_t kVmem = 0x10;  // as for DS, the next two bits are for reads and for writes
  constexpr uint32_t kDs = 0x80;
  constexpr uint32_t kTrans = 0x400;
  if (item.isAny({Vmem, Ds})) {
    const uint32_t all = item.is(Ds) ? kDs : kVmem;
    return item.is(Load) == item.is(Store) ? all : all | all << (item.is(Load) ? 1 : 2);
  }
  if (item.is(Valu)) return kAlu | (item.is(Matrix) ? kMatrix : item.is(Trans) ? kTrans : kValu);
  return item.is(Salu) ? kAlu | kSalu : 0;
}

}  // namespace

std::vector<bool> findDeliberatePadding(std::span<const Instruction> items) {
  std::vector<bool> deliberate(items.size());
  size_t first = 0;  // of the current run of fillers and labels
  for (size_t at = 0; at <= items.size(); ++at) {
    if (at < items.size() && (items[at].isFiller() || items[at].kind == ItemKind::Label)) continue;
    if (first < at) {
      const bool keepsNops = (at < items.size() && changesWaveState(items[at])) ||
                             (first > 0 && (changesWaveState(items[first - 1]) ||
                                            items[first - 1].is(PermPk16)));  // rule HZ-PERM
      for (; first < at; ++first) {
        const Instruction& item = items[first];
        deliberate[first] = (item.inlineAsm && item.isFiller()) || item.has(Fact::UnexplainedNop) ||
                            (first + 1 < items.size() && item.is(VectorNop) && items[first + 1].glued) ||
                            (item.is(Wait) && item.mode.countsInDoubt) ||
                            (keepsNops && item.isAny({ScalarNop, VectorNop}));
      }
    }
    first = at + 1;
  }
  return deliberate;
}

void glueMatrixToValu(Program& program) {
  if (program.target.has(Feature::ValuSlotHazards)) return;
  const auto startsFunction = [&program](const Instruction& item) {
    return item.kind == ItemKind::Label && program.labels[item.target].kind >= LabelKind::Kernel;
  };
  const auto isCure = [](const Instruction& first, const Instruction& second) {
    return first.is(VectorNop) && second.is(Matrix);
  };
  for (auto begin = program.items.begin(), end = begin; begin != program.items.end(); begin = end) {
    end = std::find_if(begin + 1, program.items.end(), startsFunction);
    if (std::adjacent_find(begin, end, isCure) == end) continue;
    for (auto item = begin + 1; item != end; ++item) {
      const Instruction& before = item[-1];
      // Those two need nops between them.
      const auto isLinked = [&](const Operand& operand) {
        return operand.written && item->reads(operand.regs);
      };
      item->glued |= item->is(Matrix) && before.is(Valu) && !before.is(Matrix) &&
                     std::ranges::none_of(before.operands(), isLinked);
    }
  }
}

bool allows(const Program& program, const Instruction* item, std::string_view rule) {
  if (item == nullptr) return false;
  const auto [first, last] = program.allowedRules.equal_range(item->id);
  return std::any_of(first, last,
                     [rule](const auto& entry) { return findRule(entry.second) == &ruleNamed(rule); });
}

bool mayCross(const Instruction& instruction, const Instruction& barrier) {
  return (kindsOf(instruction) & barrier.imm) != 0;
}

}  // namespace asmopt
