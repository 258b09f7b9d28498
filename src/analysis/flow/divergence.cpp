#include "analysis/flow/divergence.h"

#include <algorithm>

#include "analysis/flow/dominators.h"
#include "analysis/flow/exec_mask.h"
#include "analysis/flow/lane_stores.h"
#include "analysis/flow/written_registers.h"
#include "analysis/memory/addresses/computation.h"
#include "ir/dataflow.h"
#include "isa/hwreg.h"
#include "isa/kernel_start.h"

namespace asmopt {
namespace {

constexpr int kMostDivergenceRounds = 8;  // then every block counts as divergent, so that time stays linear

Dominators postDominatorsOf(const Cfg& cfg) {
  Cfg reversed;
  for (const Block& block : cfg.blocks)
    reversed.blocks.push_back({.successors = block.predecessors,
                               .predecessors = block.successors,
                               .entry = block.successors.empty() ? EntryKind::Kernel : EntryKind::None});
  return Dominators(reversed);
}

class DivergenceProblem {
 public:
  struct State {
    RegisterSet varies;

    bool join(const State& other) { return std::exchange(varies, varies | other.varies) != varies; }
  };

  explicit DivergenceProblem(const Program& program)
      : program_(program),
        cfg_(cfgOf(program)),
        execIsWhole_(wholeExecOf(program)),
        computations_(program.target.info().waveSize / 32),
        postDominators_(postDominatorsOf(cfg_)),
        parts_(cfg_.blocks.size()) {
    for (const Block& block : cfg_.blocks) divergent_.push_back(block.inSubroutine);
  }

  std::vector<bool> solve() {
    for (int round = 0; round < kMostDivergenceRounds; ++round) {
      solveForward(cfg_, *this);
      if (!spread()) return std::move(divergent_);
    }
    divergent_.assign(divergent_.size(), true);
    return std::move(divergent_);
  }

  [[nodiscard]] State start(const Block& block) const {
    State state{~RegisterSet{}};
    const Kernel* kernel = block.entry == EntryKind::Kernel ? kernelOf(program_, block) : nullptr;
    const bool hasDescriptor = kernel != nullptr && kernel->descriptor.end != kNone;
    const int64_t ofWorkgroup =
        hasDescriptor ? sgprsPreloadedBy(kernel->descriptor) -
                            sgprsSetBy(kernel->descriptor, std::span(kSystemSgprs).subspan(kWorkgroupIds))
                      : 0;
    for (Reg unit = reg::kSgpr0; unit < reg::kVccLo; ++unit)
      state.varies[unit] = unit - reg::kSgpr0 >= ofWorkgroup;
    for (Reg unit = reg::kTtmp0;
         program_.target.has(Feature::WorkgroupIdsInTtmp) && unit < reg::kFlatScratchLo; ++unit)
      state.varies[unit] = unit == kWaveIdRegister;
    state.varies[reg::kMode] = state.varies[reg::kExecLo] = state.varies[reg::kExecHi] = false;
    return state;
  }

  void run(uint32_t index, State& state) {
    const Block& block = cfg_.blocks[index];
    bool varies = false;
    for (uint32_t at = block.begin; at < block.end; ++at) {
      const Instruction& item = program_.items[at];
      if (execIsWhole_[at]) state.varies[reg::kExecLo] = state.varies[reg::kExecHi] = false;
      varies = divergent_[index] || readsAnyOf(item, state.varies) || differsByItself(item);
      for (const Operand& operand : item.operands()) {
        const bool keepsLanes = operand.regs.isVector() && !execIsWhole_[at];
        for (Reg unit = operand.regs.first; operand.written && unit < operand.regs.end(); ++unit)
          state.varies[unit] = varies || (keepsLanes && state.varies[unit]);
      }
    }
    parts_[index] = varies && block.successors.size() > 1;
  }
  [[nodiscard]] bool follow(uint32_t from, uint32_t to, State& /*state*/) const {
    return cfg_.blocks[from].reached && cfg_.blocks[from].function == cfg_.blocks[to].function;
  }
  static void resume(State& atCall, const State& atReturn) { atCall.join(atReturn); }

 private:
  /// Whether equal sources may give different results.
  bool differsByItself(const Instruction& item) {
    using enum Trait;
    if (item.is(Getreg)) {
      const Hwreg field = Hwreg::decode(item.imm);
      return field.id != Hwreg::kMode && field.encode() != kClusterIdField.encode();
    }
    // A plain scalar load reads what nothing writes while the kernel runs (AMDGPUUsage, "Memory Model").
    if (item.isAny({Vmem, Ds, Coherent, Atomic, Clock, Message, Barrier, SideEffect, Dpp, Permlane, WriteLane,
                    ReadsScratchBase}) ||
        item.mode.skipsVectors)
      return true;
    const auto usesLane = [](const Computation& half) {
      return std::ranges::count(half.meaning->result, MeaningStep::Kind::Lane, &MeaningStep::kind) > 0;
    };
    return item.is(Valu) && std::ranges::any_of(computations_.of(item), usesLane);
  }

  /// Marks the blocks that depend on a branch which parts the waves. Returns whether any is new.
  bool spread() {
    std::vector<uint32_t> work;
    for (uint32_t index = 0; index < parts_.size(); ++index)
      if (parts_[index]) work.push_back(index);
    bool grew = false;
    while (!work.empty()) {
      const uint32_t branch = work.back();
      work.pop_back();
      const uint32_t meeting = postDominators_.immediate(branch);
      for (const uint32_t next : cfg_.blocks[branch].successors) {
        for (uint32_t block = next; block != meeting && block != kNone;
             block = postDominators_.immediate(block)) {
          if (divergent_[block]) continue;
          divergent_[block] = grew = true;
          work.push_back(block);
        }
      }
    }
    return grew;
  }

  const Program& program_;
  const Cfg& cfg_;
  const std::vector<bool>& execIsWhole_;
  Computations computations_;
  Dominators postDominators_;
  std::vector<bool> parts_;  // by block: its branch may part the waves
  std::vector<bool> divergent_;
};

}  // namespace

std::vector<bool> findDivergentBlocks(const Program& program) { return DivergenceProblem(program).solve(); }

}  // namespace asmopt
