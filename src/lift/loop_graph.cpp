#include "lift/loop_graph.h"

#include <algorithm>

#include "lift/tuples.h"

namespace asmopt {

LoopGraph::LoopGraph(const LoopBody& lifted, Target target)
    : body(lifted), nodeOf(body.size(), kNone), graph(build(target)) {}

DependenceGraph LoopGraph::build(Target target) {
  std::vector<Dependence> edges = findDependences(body).value_or(std::vector<Dependence>());
  ops = orderWithinTrip(body, edges).value_or(std::vector<uint32_t>());
  std::vector<const Instruction*> nodes;
  std::vector<uint32_t> leaders;
  for (uint32_t node = 0; node < ops.size(); ++node) {
    nodeOf[ops[node]] = node;
    nodes.push_back(op(node).item);
    leaders.push_back(isGlued(node) ? leaders.back() : node);
  }
  for (size_t at = edges.size(); at-- > 0;) {
    const Dependence edge =
        edges[at] = {nodeOf[edges[at].from], nodeOf[edges[at].to], edges[at].trips, edges[at].reasons};
    // A span starts only once all of it can run.
    if (const uint32_t leader = leaders[edge.to]; leader != edge.to && (edge.from < leader || edge.trips > 0))
      edges.push_back({edge.from, leader, edge.trips, {Reason::Fence}});
  }
  return {std::move(nodes), std::move(edges), target};
}

std::array<Instruction, 2> LoopGraph::withSharedRegisters(uint32_t first, uint32_t second) const {
  std::array<Instruction, 2> pair{*op(first).item, *op(second).item};
  std::vector<std::pair<uint32_t, int>> starts;  // by tuple
  std::array<int, 2> next{reg::kVgpr0, reg::kSgpr0};
  for (const size_t side : {0, 1}) {
    const std::vector<ValueOperand>& ports = body.ports[ops[side == 0 ? first : second]];
    for (size_t at = 0; at < ports.size(); ++at) {
      const LiftedValue& value = body.values[ports[at].firstValue()];
      const Tuple& tuple = body.tuples[value.tuple];
      RegRange& regs = pair.at(side).operands()[at].regs;
      if (!regs.isVector() && regs.file() != RegFile::Sgpr) continue;
      int& free = next.at(regs.isVector() ? 0 : 1);
      auto start = std::ranges::find(starts, value.tuple, &std::pair<uint32_t, int>::first);
      if (start == starts.end())
        start = starts.emplace(start, value.tuple, std::exchange(free, free + tuple.width));
      const int file = regs.file() == RegFile::Agpr && !tuple.files.has(RegFile::Vgpr) ? reg::kAgpr0 : 0;
      regs.first = static_cast<Reg>(std::min(start->second + value.offset + file,
                                             (regs.isVector() ? reg::kSgpr0 : reg::kVccLo) - regs.count));
    }
  }
  return pair;
}

}  // namespace asmopt
