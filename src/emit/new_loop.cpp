#include "emit/new_loop.h"

#include "regalloc/parallel_copy.h"

namespace asmopt {
namespace {

/// The operation with its new registers, as a line that comes from the same statement as it does.
std::optional<Instruction> withRegisters(Editor& editor, const LoopBody& body, uint32_t index,
                                         const Allocation& allocation) {
  const Op& op = body.op(index);
  std::vector<RegRange> registers;
  for (const ValueOperand& port : body.ports[index])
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

bool addCopies(Editor& editor, const std::vector<WordCopy>& copies, RegisterCounts budget, LoopLines& lines) {
  const std::optional<std::vector<Instruction>> code = buildParallelCopy(editor, copies, budget);
  for (const Instruction& item : code.value_or(std::vector<Instruction>())) lines.push_back({item});
  return code.has_value();
}

}  // namespace

std::optional<NewLoop> buildLoop(Editor& editor, const LoopSite& site, const LoopGraph& graph,
                                 const Schedule& schedule, const Allocation& allocation,
                                 RegisterCounts budget) {
  const LoopBody& body = graph.body;
  NewLoop loop;
  if (!addCopies(editor, allocation.entry, budget, loop.entry)) return std::nullopt;
  const auto add = [&](uint32_t op, uint32_t node, LoopLines& lines) {
    const std::optional<Instruction> item = withRegisters(editor, body, op, allocation);
    if (item) lines.push_back({*item, node});
    return item.has_value();
  };
  for (uint32_t op = 0; op < body.size(); ++op)
    if (body.fates[op] == Fate::Hoisted && !add(op, kNone, loop.entry)) return std::nullopt;
  for (const uint32_t node : schedule.order)
    if (!add(graph.ops[node], node, loop.kernel)) return std::nullopt;
  for (size_t at = 0; at < loop.kernel.size(); ++at) {
    const uint32_t branch = graph.ops[loop.kernel[at].node];
    if (!site.leavesAt(body.op(branch).line)) continue;
    std::vector<WordCopy> copies;
    for (const LiveOut& exit : body.liveOuts)
      if (exit.branch == branch)
        copies.push_back({exit.place, allocation.registerOf(body.values[exit.ref.value])});
    Epilogue& epilogue = loop.epilogues.emplace_back(Epilogue{loop.kernel[at].node});
    for (const LoopLine& line : std::span(loop.kernel).subspan(at + 1))
      if (schedule.stages[line.node] != 0 || graph.ops[line.node] < branch)
        epilogue.restOfPass.push_back(line);
    if (!addCopies(editor, copies, budget, epilogue.copies)) return std::nullopt;
  }
  return loop;
}

}  // namespace asmopt
