// Notes beside each instruction what is in flight after it, oldest first. The code does not change.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/hardware/hardware_solution.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr size_t kMostShown = 8;  // per counter
constexpr std::string_view kMarker = "in flight: ";

std::string nameOf(const Pending& op) {
  if (op.regs.count > 0) return registerName(op.regs);
  if (op.duty == Pending::Duty::FromCaller) return "caller";
  if (op.duty == Pending::Duty::FillLds) return "fill";
  if (op.duty == Pending::Duty::WriteBack) return "writeback";
  return op.producer->is(Trait::Store) ? "store" : "other";
}

/// `vmcnt[v4@1 v5@0]`: each operation with the count that finishes it.
std::string describeQueues(const CounterState& state, Target target) {
  std::map<Counter, std::vector<const Pending*>> byCounter;
  for (const Pending& op : state.pending()) {
    const bool namedElsewhere =
        op.duty == Pending::Duty::Finish &&
        (op.queue > Queue::Tensor || op.producer->isAny({Trait::LdsFill, Trait::CacheWriteback}) ||
         op.producer->find(Role::Result) != nullptr);
    if (op.inSureView() && !namedElsewhere) byCounter[counterOf(op.queue, target)].push_back(&op);
  }
  std::string text;
  for (auto& [counter, ops] : byCounter) {
    std::ranges::stable_sort(ops, std::greater{}, &Pending::sureAge);
    text += fmt::format("{}{}[", text.empty() ? "" : " ", counterName(counter));
    for (size_t at = 0; at < std::min(ops.size(), kMostShown); ++at)
      text += fmt::format("{}{}@{}", at == 0 ? "" : " ", nameOf(*ops[at]),
                          ops[at]->inOrder ? ops[at]->sureAge : 0);
    text += ops.size() > kMostShown ? fmt::format(" and {} more]", ops.size() - kMostShown) : "]";
  }
  return text.empty() ? "nothing" : text;
}

bool showQueues(const PassRun& run) {
  const Program& program = run.kernel.program;
  const Cfg& cfg = cfgOf(program);
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    HardwareState state =
        hardwareOf(program, run.kernel.policy).states[index].value().within(Scope::Counters);
    for (uint32_t at = cfg.blocks[index].begin; at < cfg.blocks[index].end; ++at) {
      const Instruction& item = program.items[at];
      state.advance(item);
      if (!item.isInstruction()) continue;
      // An earlier round of the pipeline may have left its own note.
      std::string note = item.note == kNone ? "" : program.notes[item.note];
      note.erase(std::min(note.size(), note.find(kMarker)));
      if (!note.empty() && !note.ends_with("; ")) note += "; ";
      run.kernel.editor.setNote(
          at, fmt::format("{}{}{}", note, kMarker, describeQueues(state.counters(), program.target)));
    }
  }
  return false;
}

}  // namespace

const Pass kShowQueuesPass{.name = "show-queues",
                           .summary = "Note the operations in flight beside each line (with --annotate=all)",
                           .run = showQueues};

}  // namespace asmopt
