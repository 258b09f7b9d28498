#include "analysis/flow/exec_mask.h"

#include <algorithm>
#include <array>

#include "ir/dataflow.h"
#include "ir/forms/fields.h"

namespace asmopt {
namespace {

/// What is known of a lane mask, from least to most.
enum class Mask : uint8_t { Unknown, WithinStart, HasStart, Start, AllOnes };

constexpr bool isWithinStart(Mask mask) { return mask == Mask::WithinStart || mask == Mask::Start; }
constexpr bool hasStart(Mask mask) { return mask >= Mask::HasStart; }

Mask meet(Mask one, Mask other) {
  if (one == other) return one;
  return isWithinStart(one) && isWithinStart(other) ? Mask::WithinStart
         : hasStart(one) && hasStart(other)         ? Mask::HasStart
                                                    : Mask::Unknown;
}

Mask combine(MaskLogic logic, Mask left, Mask right) {
  const bool within = isWithinStart(left) && isWithinStart(right);
  switch (logic) {
    case MaskLogic::Move: return left;
    case MaskLogic::And:
      return isWithinStart(left) || isWithinStart(right) ? Mask::WithinStart : Mask::Unknown;
    case MaskLogic::AndNot: return isWithinStart(left) ? Mask::WithinStart : Mask::Unknown;
    case MaskLogic::NotAnd: return isWithinStart(right) ? Mask::WithinStart : Mask::Unknown;
    case MaskLogic::Xor: return within ? Mask::WithinStart : Mask::Unknown;
    case MaskLogic::Or:
      if (left == Mask::AllOnes || right == Mask::AllOnes) return Mask::AllOnes;
      if (hasStart(left) || hasStart(right)) return within ? Mask::Start : Mask::HasStart;
      return within ? Mask::WithinStart : Mask::Unknown;
    default: return Mask::Unknown;
  }
}

struct Masks {
  std::array<Mask, reg::kScc - reg::kSgpr0> byRegister{};

  [[nodiscard]] Mask of(RegRange regs) const {
    Mask mask = byRegister[regs.first - reg::kSgpr0];
    for (Reg unit = regs.first; unit < regs.end(); ++unit) mask = meet(mask, byRegister[unit - reg::kSgpr0]);
    return mask;
  }
  [[nodiscard]] Mask of(const SpelledOperand& operand) const {
    if (operand.kind == SpelledOperand::Kind::Register) return of(operand.regs);
    if (operand.kind != SpelledOperand::Kind::Integer) return Mask::Unknown;
    return operand.value == -1 ? Mask::AllOnes : operand.value == 0 ? Mask::WithinStart : Mask::Unknown;
  }
  void set(RegRange regs, Mask mask) {
    if (!regs.isVector() && regs.first < reg::kScc)
      std::fill_n(&byRegister[regs.first - reg::kSgpr0], regs.count, mask);
  }
  bool join(const Masks& other) {
    const auto old = byRegister;
    std::ranges::transform(old, other.byRegister, byRegister.begin(), meet);
    return old != byRegister;
  }
};

struct MaskProblem {
  using State = Masks;
  const Program& program;
  const Cfg& cfg;
  RegRange exec{reg::kExecLo, static_cast<uint16_t>(program.target.info().waveSize / 32)};

  [[nodiscard]] State start(const Block& /*block*/) const {
    State masks;
    masks.set(exec, Mask::Start);
    return masks;
  }
  void advance(const Instruction& item, State& masks) const {
    const Mask before = masks.of(exec);
    if (program.leadsOutOfSight(item)) {
      masks = {};
      if (item.isInstruction()) masks.set(exec, before);  // the calling convention keeps it
      return;
    }
    Mask result = item.is(Trait::Compare) && isWithinStart(before) ? Mask::WithinStart : Mask::Unknown;
    const MaskLogic logic = item.fields != nullptr ? item.fields->form->maskLogic : MaskLogic::None;
    const bool savesExec = item.is(Trait::SaveExec);
    if (logic != MaskLogic::None && item.operands().front().regs.count == exec.count) {
      const std::span<const SpelledOperand> operands = item.fields->operands;
      result = combine(logic, masks.of(operands[1]), savesExec ? before : masks.of(operands.back()));
    }
    for (const Operand& operand : item.operands())
      if (operand.written)
        masks.set(operand.regs, savesExec && operand.role == Role::Result ? before : result);
  }
  void run(uint32_t block, State& masks) const {
    for (const Instruction& item : itemsOf(program, cfg.blocks[block])) advance(item, masks);
  }
  static bool follow(uint32_t /*from*/, uint32_t /*to*/, State& /*state*/) { return true; }
  static void resume(State& atCall, const State& atReturn) { atCall.join(atReturn); }
};

struct WholeExec {
  explicit WholeExec(const Program& program) : masks(program.items.size()), byPosition(program.items.size()) {
    const Cfg& cfg = cfgOf(program);
    const MaskProblem problem{program, cfg};
    const auto atStart = solveForward(cfg, problem);
    std::vector<bool> widens(cfg.blocks.size());  // by function: it may enable a lane that it started without
    for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
      const Block& block = cfg.blocks[index];
      Masks state = atStart[index].value_or(Masks{});
      for (uint32_t at = block.begin; at < block.end; ++at) {
        masks[at] = state.of(problem.exec);
        widens[block.function] =
            widens[block.function] || !isWithinStart(masks[at]) || block.entry == EntryKind::Function;
        problem.advance(program.items[at], state);
      }
    }
    for (const Block& block : cfg.blocks)
      for (uint32_t at = block.begin; at < block.end; ++at)
        byPosition[at] = masks[at] == Mask::AllOnes ||
                         (masks[at] == Mask::Start && !widens[block.function] && !block.inSubroutine);
  }

  std::vector<Mask> masks;
  std::vector<bool> byPosition;
};

const WholeExec& execOf(const Program& program) {
  return program.cached<WholeExec>([&program] { return std::make_shared<WholeExec>(program); });
}

}  // namespace

bool onlyNarrowsExec(const Instruction& item) {
  if (item.is(Trait::Compare)) return true;
  const MaskLogic logic = item.fields != nullptr ? item.fields->form->maskLogic : MaskLogic::None;
  if (item.is(Trait::SaveExec)) return logic == MaskLogic::And || logic == MaskLogic::NotAnd;
  const auto isExec = [&item](size_t operand) {
    return item.fields->operands[operand].regs == item.fields->operands[0].regs;
  };
  return (logic == MaskLogic::And && (isExec(1) || isExec(2))) || (logic == MaskLogic::AndNot && isExec(1));
}

const std::vector<bool>& wholeExecOf(const Program& program) { return execOf(program).byPosition; }

bool execIsAllOnes(const Program& program, uint32_t position) {
  return execOf(program).masks[position] == Mask::AllOnes;
}

}  // namespace asmopt
