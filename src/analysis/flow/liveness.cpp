#include "analysis/flow/liveness.h"

#include "analysis/flow/exec_mask.h"
#include "ir/dataflow.h"

namespace asmopt {
namespace {

void setAll(RegisterSet& set, RegRange regs, bool value) {
  for (Reg unit = regs.first; unit < regs.end(); ++unit) set[unit] = value;
}

}  // namespace

bool LiveRegisters::join(const LiveRegisters& other) {
  const bool grows = ((other.inAnyLane & ~inAnyLane) | (other.inActiveLanes & ~inActiveLanes)).any();
  inAnyLane |= other.inAnyLane;
  inActiveLanes |= other.inActiveLanes;
  return grows;
}

struct Liveness::Problem {
  using State = LiveRegisters;
  const Liveness& liveness;

  /// A caller, or the code that a last block runs on into, may read anything.
  [[nodiscard]] State finish(const Block& block) const {
    const bool ends = liveness.program_.items[block.end - 1].is(Trait::End);
    return block.successors.empty() && !ends && !(block.returns && block.inSubroutine) ? State{~RegisterSet{}}
                                                                                       : State{};
  }
  void run(uint32_t block, State& live) const {
    for (uint32_t at = liveness.cfg_.blocks[block].end; at-- > liveness.cfg_.blocks[block].begin;)
      liveness.stepBack(at, live);
  }
};

Liveness::Liveness(const Program& program)
    : program_(program), cfg_(cfgOf(program)), execIsWhole_(wholeExecOf(program)) {
  const Problem problem{*this};
  atEnd_ = solveBackward(cfg_, problem);
}

void Liveness::stepBack(uint32_t position, LiveRegisters& live) const {
  const Instruction& item = program_.items[position];
  if (program_.leadsOutOfSight(item)) {
    live.inAnyLane.set();
    return;
  }
  // Lanes that become active after this item were not written under the `exec` before it.
  if (item.writes(kExec) && !onlyNarrowsExec(item)) live = {live.all(), {}};
  for (const Operand& operand : item.operands()) {
    if (!operand.written || (item.mode.skipsVectors && !item.isAny({Trait::Salu, Trait::Smem}))) continue;
    setAll(live.inActiveLanes, operand.regs, false);
    if (!operand.regs.isVector() || execIsWhole_[position] || item.is(Trait::Matrix))
      setAll(live.inAnyLane, operand.regs, false);
  }
  for (const Operand& operand : item.operands())
    if (operand.read)
      setAll(operand.regs.isVector() && !item.is(Trait::CrossesLanes) ? live.inActiveLanes : live.inAnyLane,
             operand.regs, true);
}

LiveRegisters Liveness::atStartOf(uint32_t block) const {
  LiveRegisters live = atEnd_[block];
  Problem{*this}.run(block, live);
  return live;
}

void Liveness::walk(uint32_t block, const std::function<void(uint32_t, const LiveRegisters&)>& visit) const {
  LiveRegisters live = atEnd_[block];
  for (uint32_t at = cfg_.blocks[block].end; at-- > cfg_.blocks[block].begin;) {
    visit(at, live);
    stepBack(at, live);
  }
}

}  // namespace asmopt
