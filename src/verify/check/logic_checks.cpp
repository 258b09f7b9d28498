// Code that can have no effect, and so is not what its author meant.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/flow/exec_mask.h"
#include "analysis/hardware/gap_text.h"
#include "ir/dataflow.h"
#include "ir/forms/fields.h"
#include "verify/check/value_checks.h"

namespace asmopt {
namespace {

/// Generators leave the compare of a branch that they have dropped. That is no fault if the same question is
/// asked again, or if arithmetic sets SCC in passing.
void checkCompares(FindingSink& sink, std::span<const Instruction> block) {
  constexpr size_t kReach = 32;
  for (size_t at = 0; at < block.size(); ++at) {
    const Instruction& compare = block[at];
    if (!compare.isInstruction() || !compare.isAny({Trait::ScalarCompare, Trait::Compare}) ||
        compare.writes(kExec))
      continue;
    const auto result = std::ranges::find_if(compare.operands(), &Operand::written);
    if (result == compare.operands().end()) continue;
    for (const Instruction& next : block.subspan(at + 1, std::min(kReach, block.size() - at - 1))) {
      if (next.reads(result->regs) || next.kind == ItemKind::Opaque || next.mode.skipsVectors) break;
      if (!next.writes(result->regs)) continue;
      const bool repeats =
          next.signature == compare.signature && std::ranges::equal(next.operands(), compare.operands());
      if (next.isAny({Trait::ScalarCompare, Trait::Compare}) && !repeats)
        sink.add({"unread-compare", compare,
                  fmt::format("sets {}, but {} overwrites it unread", registerName(result->regs),
                              describeInstruction(sink.program(), next)),
                  "", &next});
      break;
    }
  }
}

struct ZeroExecProblem {
  struct State {
    bool isZero = false;

    bool join(State other) { return !other.isZero && std::exchange(isZero, false); }
  };
  const Program& program;
  const Cfg& cfg;

  static State start(const Block& /*block*/) { return {}; }
  void advance(const Instruction& item, State& state) const {
    if (item.kind == ItemKind::Opaque || item.is(Trait::Call)) state.isZero = false;
    if (!item.isInstruction() || !item.writes(kExec)) return;
    const std::span<const SpelledOperand> operands = item.fields->operands;
    state.isZero = item.fields->form->maskLogic == MaskLogic::Move &&
                   operands[0].regs.count * 32 == program.target.info().waveSize &&
                   operands[1].kind == SpelledOperand::Kind::Integer && operands[1].value == 0;
  }
  void run(uint32_t block, State& state) const {
    for (const Instruction& item : itemsOf(program, cfg.blocks[block])) advance(item, state);
  }
  bool follow(uint32_t from, uint32_t to, State& state) const {
    const Block& block = cfg.blocks[from];
    const Instruction& last = program.items[block.end - 1];
    if (last.is(Trait::Conditional) && last.reads(kExec) && block.successors.size() == 2)
      state.isZero = (to == block.successors.front()) != last.is(Trait::BranchOnSet);
    return true;
  }
  static void resume(State& /*atCall*/, const State& /*atReturn*/) {}
};

}  // namespace

void checkLogic(FindingSink& sink) {
  const Program& program = sink.program();
  const ZeroExecProblem problem{program, cfgOf(program)};
  const auto atStart = solveForward(problem.cfg, problem);
  for (uint32_t index = 0; index < atStart.size(); ++index) {
    const Block& block = problem.cfg.blocks[index];
    if (!block.reached || !atStart[index]) continue;
    checkCompares(sink, itemsOf(program, block));
    ZeroExecProblem::State state = *atStart[index];
    for (const Instruction& item : itemsOf(program, block)) {
      // A compare clears its mask, and a memory instruction still counts for the waits.
      if (state.isZero && item.isWork() && item.is(Trait::Valu) && item.find(Role::Mask) != nullptr &&
          !item.isAny({Trait::Compare, Trait::Matrix, Trait::ReadLane, Trait::WriteLane}))
        sink.add({"exec-zero", item, "does nothing, since exec is zero on every path to it",
                  "move it to where exec has been restored", nullptr, false, index});
      problem.advance(item, state);
    }
  }
}

}  // namespace asmopt
