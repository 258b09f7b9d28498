// The slot scheduler: matrix instructions keep their order, and everything else is dealt into slots between
// them by fixed rules. This file puts a region into the placer's terms. Waits, nops and banks are rebuilt for
// the proposed order by rewriteBlocks, which also decides whether it is worth having.
#include <fmt/format.h>

#include <algorithm>

#include "isa/hash.h"
#include "optimize/rewrite_blocks.h"
#include "passes/passes.h"
#include "passes/slot_schedule/placer.h"

namespace asmopt {
namespace {

using slots::Node;
using slots::Work;

Work workOf(const Instruction& instruction) {
  if (instruction.is(Trait::Matrix)) return Work::Matrix;
  if (instruction.is(Trait::Barrier)) return Work::Barrier;
  if (instruction.is(Trait::Ds) && instruction.is(Trait::Store)) return Work::LdsWrite;
  if (instruction.is(Trait::Ds) && instruction.is(Trait::Load)) return Work::LdsRead;
  if (instruction.is(Trait::Vmem) && instruction.is(Trait::Load) && !instruction.is(Trait::Store))
    return Work::GlobalLoad;
  return instruction.writes({reg::kM0, 1}) ? Work::M0Update : Work::Other;
}

bool needsResult(const Edge& edge) {
  return edge.reasons.hasAny({Reason::ReadAfterWrite, Reason::WriteAfterWrite});
}

/// Tells each read and load how far into the next trip its first use lies.
void findLaterUses(const DependenceGraph& graph, std::vector<Node>& nodes) {
  auto matrixOpsBefore = static_cast<int>(std::ranges::count(nodes, Work::Matrix, &Node::work));
  for (auto user = static_cast<uint32_t>(nodes.size()); user-- > 0;) {
    if (nodes[user].work == Work::Matrix) --matrixOpsBefore;
    for (const Edge& edge : graph.carried(user))
      if (needsResult(edge) && edge.node < nodes.size())
        nodes[edge.node].matrixOpsBeforeLaterUse = matrixOpsBefore;
  }
  for (const Promise& promise : graph.promises(graph.size() - 1))
    if (promise.producer != kNone) nodes[promise.producer].matrixOpsBeforeLaterUse = 0;
}

/// All nodes but the region's end.
std::vector<Node> nodesOf(const DependenceGraph& graph) {
  std::vector<Node> nodes(graph.size() - 1);
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    node.work = workOf(graph.instruction(i));
    node.isScalar = graph.instruction(i).is(Trait::Salu);
    for (const Edge& edge : graph.predecessors(i)) {
      node.after.push_back(edge.node);
      const bool waits = needsResult(edge) || edge.reasons.has(Reason::Promise);
      const Work earlier = nodes[edge.node].work;
      if (waits && (earlier == Work::LdsRead || earlier == Work::GlobalLoad))
        node.waitsFor.push_back(edge.node);
    }
  }
  findLaterUses(graph, nodes);
  return nodes;
}

slots::Machine machineOf(const Region& region) {
  int64_t matrixOps = 0;
  int64_t cycles = 0;
  for (const Instruction& item : region.items) {
    matrixOps += item.is(Trait::Matrix) ? 1 : 0;
    cycles += item.matrixCycles;
  }
  const int64_t perLoad = region.timings.normal.vmemLatency * matrixOps / std::max<int64_t>(cycles, 1);
  return {matrixOpsPerLdsRead(region.program.target.chip), static_cast<int>(std::min(perLoad, matrixOps))};
}

constexpr std::string_view kName = "slot-schedule";

/// A remark at the first matrix instruction of `items`, or else at their first line.
Finding remarkAt(const Program& program, std::span<const Instruction> items, std::string_view why) {
  auto at = std::ranges::find_if(items, [](const Instruction& item) { return item.is(Trait::Matrix); });
  if (at == items.end()) at = items.begin();
  return {
      .severity = Severity::Remark,
      .rule = std::string(kName),
      .where = at == items.end() || at->statement == kNone ? LocationChain{} : locate(program, at->statement),
      .message = fmt::format("the slot scheduler moved nothing: {}", why),
      .fix = "try --scheduler=list"};
}

/// The reasons stand only if no round of the pipeline moves anything.
void explain(const Program& program, bool moved, std::vector<Finding> reasons, const PassRun& run) {
  const auto isOurs = [](const Finding& remark) { return remark.rule == kName; };
  const uint64_t hasMoved = hashWord(kName);
  if (moved) {
    run.search.settled.insert(hasMoved);
    std::erase_if(run.remarks, isOurs);
  }
  if (run.search.settled.contains(hasMoved) || std::ranges::any_of(run.remarks, isOurs)) return;
  if (reasons.empty())
    reasons.push_back(
        remarkAt(program, program.items, "no hot loop holds matrix instructions that may be reordered"));
  std::ranges::move(reasons, std::back_inserter(run.remarks));
}

bool scheduleInSlots(const PassRun& run) {
  const PassOptions& options = run.options;
  std::string name(kName);
  for (const auto& [key, value] : options) name += fmt::format(" {}={}", key, value);
  const auto hasMatrixOp = [](std::span<const Instruction> items) {
    return std::ranges::any_of(items, [](const Instruction& item) { return item.is(Trait::Matrix); });
  };
  std::vector<Finding> reasons;
  const auto declined = [&](const Region& region, std::string_view why) {
    if (region.inHotLoop)
      reasons.push_back(remarkAt(region.program, region.items, fmt::format("its order {}", why)));
  };
  const auto propose = [&](const Region& region, const auto& /*written*/) -> std::vector<Proposal> {
    std::optional<std::vector<uint32_t>> order =
        slots::placeInSlots(nodesOf(region.graph), options, machineOf(region));
    if (!order) {
      declined(region, "has no slot for some instruction, and force is off");
      return {};
    }
    order->push_back(region.graph.size() - 1);
    return {{.order = std::move(*order)}};
  };
  const bool moved = rewriteBlocks(
      run.kernel, run.search, {.name = name, .wants = hasMatrixOp, .propose = propose, .declined = declined});
  explain(run.kernel.program, moved, std::move(reasons), run);
  return moved;
}

}  // namespace

const Pass kSlotSchedulePass{
    .name = kName,
    .summary = "Deal instructions into slots between matrix instructions, by fixed rules",
    .options = slots::placerOptions(),
    .run = scheduleInSlots,
    .repeatsPipeline = true,
};

}  // namespace asmopt
