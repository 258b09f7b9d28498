#include "rewrite/loops/new_loop.h"

#include "rewrite/loops/dual_issue.h"
#include "rewrite/loops/transfers.h"
#include "rewrite/loops/wait_plan.h"

namespace asmopt::loops {
namespace {

/// The operation with its new registers, as a line that comes from the same statement as it does.
std::optional<Instruction> withRegisters(Editor& editor, const LoopBody& body, uint32_t index,
                                         const Allocation& allocation) {
  const Op& op = body.op(index);
  std::vector<RegRange> registers;
  for (const Port& port : body.ports[index])
    registers.push_back(
        {allocation.registerOf(body.values[port.firstValue()]), static_cast<uint16_t>(port.width())});
  std::optional<Instruction> item = op.isCopy
                                        ? buildMove(editor, registers.front().first, registers.back().first)
                                        : editor.renamed(*op.item, registers);
  if (!item) return item;
  if (op.isCopy && item->opcode == op.written->opcode && item->operandCount == op.written->operandCount) {
    registers.clear();
    for (const Operand& operand : item->operands()) registers.push_back(operand.regs);
    item = editor.renamed(*op.written, registers).value_or(*item);
  }
  item->id = op.written->id;
  item->statement = op.written->statement;
  item->mode = op.written->mode;
  item->reuseA = item->reuseB = false;
  item->note = kNone;
  return item;
}

bool addTransfers(Editor& editor, const std::vector<Transfer>& transfers, RegisterCounts budget,
                  Lines& lines) {
  const std::optional<std::vector<Instruction>> code = buildTransfers(editor, transfers, budget);
  for (const Instruction& item : code.value_or(std::vector<Instruction>())) lines.push_back({item});
  return code.has_value();
}

Epilogue epilogueAt(size_t place, const Lines& kernel, const TripGraph& graph, const Schedule& schedule) {
  Epilogue epilogue{kernel[place].node};
  const bool isPipelined = schedule.isPipelined();
  for (size_t at = 0; at < kernel.size(); ++at) {
    const uint32_t node = kernel[at].node;
    const bool isOwed = graph.nodes[node].op < graph.nodes[epilogue.branch].op;
    const bool isBehind = schedule.stages[node] != 0;
    if (at > place && (isBehind || isOwed)) epilogue.restOfPass.push_back(kernel[at]);
    if (at > place && isPipelined && !isBehind && isOwed) epilogue.restOfPrologue.push_back(kernel[at]);
    if (isBehind && isOwed) epilogue.behind.push_back(kernel[at]);
  }
  return epilogue;
}

}  // namespace

std::optional<NewLoop> buildLoop(Editor& editor, const LoopSite& site, const LoopBody& body,
                                 const TripGraph& graph, const Schedule& schedule,
                                 const Allocation& allocation, RegisterCounts budget, Freedoms freedoms) {
  NewLoop loop;
  if (!addTransfers(editor, allocation.entry, budget, loop.entry)) return std::nullopt;
  const auto add = [&](uint32_t op, uint32_t node, Lines& lines) {
    const std::optional<Instruction> item = withRegisters(editor, body, op, allocation);
    if (item) lines.push_back({*item, node});
    return item.has_value();
  };
  for (uint32_t op = 0; op < body.size(); ++op)
    if (body.fates[op] == Fate::Hoisted && !add(op, kNone, loop.entry)) return std::nullopt;
  const bool isPipelined = schedule.isPipelined();
  for (const uint32_t node : schedule.order) {
    if (!add(graph.nodes[node].op, node, loop.kernel)) return std::nullopt;
    if (isPipelined && schedule.stages[node] == 0) loop.prologue.push_back(loop.kernel.back());
  }
  for (size_t at = 0; at < loop.kernel.size(); ++at) {
    const uint32_t branch = graph.nodes[loop.kernel[at].node].op;
    if (!site.leavesAt(body.op(branch).line)) continue;
    std::vector<Transfer> transfers;
    for (const Exit& exit : body.exits)
      if (exit.branch == branch)
        transfers.push_back({exit.place, allocation.registerOf(body.values[exit.ref.value])});
    Epilogue& epilogue = loop.epilogues.emplace_back(epilogueAt(at, loop.kernel, graph, schedule));
    if (!addTransfers(editor, transfers, budget, epilogue.copies)) return std::nullopt;
  }
  if (freedoms.has(Freedom::PairDual)) formPairs(editor, graph, loop.kernel);
  planWaits(graph, schedule, loop);
  return loop;
}

}  // namespace asmopt::loops
