// Switches kernels into expert scheduling mode, in which the hardware no longer checks VGPR
// dependences between the VALU and memory instructions, and inserts the s_wait_alu that this calls for.
// Functions that follow the calling convention run in normal mode, so it is switched off around calls.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "emit/repair/repair.h"
#include "ir/cfg.h"
#include "isa/hwreg.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr Hwreg kExpertField{Hwreg::kSchedMode, 0, 2};
constexpr uint32_t kExpert = 2;

Instruction setMode(Editor& editor, uint32_t mode, const Instruction& place, std::string note) {
  Instruction setreg = editor.build("s_setreg_imm32_b32", {int64_t{kExpertField.encode()}, int64_t{mode}});
  setreg.note = editor.addNote(std::move(note));
  setreg.mode = place.mode;
  setreg.mode.expert = mode != kExpert;
  setreg.banks = place.banks;
  return setreg;
}

/// Whether control goes on from the block into the function after it, as from a kernel that ends in a trap.
bool runsOnIntoFunction(const Program& program, const Cfg& cfg, uint32_t index) {
  const Block& block = cfg.blocks[index];
  return !program.items[block.end - 1].endsBlock() && !block.successors.empty() &&
         cfg.blocks[index + 1].function != block.function;
}

/// Whether a branch, jump or call takes the mode into the code of another function.
bool leavesFunction(const Program& program, const Cfg& cfg, uint32_t index) {
  const Block& block = cfg.blocks[index];
  const auto isElsewhere = [&](uint32_t next) { return cfg.blocks[next].function != block.function; };
  return program.items[block.end - 1].endsBlock() &&
         (std::ranges::any_of(block.successors, isElsewhere) ||
          (block.callees != kNone &&
           std::ranges::any_of(cfg.subroutines[block.callees].entries, isElsewhere)));
}

/// By the first block of each kernel: whether it is switched.
std::vector<bool> chooseKernels(const Program& program, const Cfg& cfg, std::vector<Finding>& remarks) {
  std::vector<bool> chosen(cfg.blocks.size());
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    if (index == block.function) chosen[index] = block.entry == EntryKind::Kernel;
    for (const Instruction& item : itemsOf(program, block)) {
      const bool setsMode = item.is(Trait::Setreg) && Hwreg::decode(item.imm).id == Hwreg::kSchedMode &&
                            Hwreg::decode(item.imm).covers(0, 2);
      const bool unguardable = item.kind == ItemKind::Opaque || (item.pinned && item.isInstruction()) ||
                               (item.endsBlock() && leavesFunction(program, cfg, index));
      if (unguardable && chosen[block.function] && item.statement != kNone) {
        remarks.push_back(
            {.severity = Severity::Remark,
             .rule = "EX-ON",
             .where = locate(program, item.statement),
             .message = "expert mode stays off in this kernel: waits cannot be placed for this line"});
      }
      if (setsMode || unguardable) chosen[block.function] = false;
    }
  }
  return chosen;
}

bool switchToExpertMode(const PassRun& run) {
  Editor& editor = run.kernel.editor;
  const Program& program = editor.program();
  if (program.items.empty()) return false;
  if (!program.target.has(Feature::ExpertMode))
    throw InputError(fmt::format("expert mode exists only on {}, and the target is {}",
                                 supportedChips({Feature::ExpertMode}), chipName(program.target.chip)));
  const Cfg& cfg = cfgOf(program);
  const std::vector<bool> chosen = chooseKernels(program, cfg, run.remarks);

  std::vector<Instruction> out;
  bool switchedOn = false;
  bool changed = false;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    if (index == block.function) switchedOn = false;
    for (Instruction item : itemsOf(program, block)) {
      if (!chosen[block.function]) {
        out.push_back(item);
        continue;
      }
      // The entry block may also be a loop head or hold only labels, so this goes by text order.
      if (!switchedOn && item.isInstruction()) {
        out.push_back(setMode(editor, kExpert, item, "expert scheduling mode [EX-ON]"));
        switchedOn = changed = true;
      }
      const bool leaves = item.is(Trait::Call) && !program.computedTargets.contains(item.id);
      if (leaves) out.push_back(setMode(editor, 0, item, "the callee expects normal mode [EX-CALL]"));
      item.mode.expert = switchedOn && !leaves;
      out.push_back(item);
      if (leaves) out.push_back(setMode(editor, kExpert, item, "back to expert mode [EX-CALL]"));
    }
    if (chosen[block.function] && switchedOn && runsOnIntoFunction(program, cfg, index)) {
      // The labels and directives at the block's end belong to what follows.
      const auto last = std::find_if(out.rbegin(), out.rbegin() + (block.end - block.begin),
                                     std::mem_fn(&Instruction::isInstruction));
      for (auto after = out.rbegin(); after != last; ++after) after->mode.expert = false;
      const Instruction place = last == out.rbegin() ? program.items[block.end] : *last.base();
      out.insert(last.base(),
                 setMode(editor, 0, place, "the code that follows expects normal mode [EX-CALL]"));
    }
  }
  if (!changed) return false;
  editor.replaceItems(std::move(out));
  insertWaits(run.kernel);
  return true;
}

}  // namespace

const Pass kExpertModePass{
    .name = "expert-mode",
    .summary = "Switch kernels into expert scheduling mode, and add the waits that it needs",
    .run = switchToExpertMode};

}  // namespace asmopt
