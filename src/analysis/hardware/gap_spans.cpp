#include "analysis/hardware/gap_spans.h"

#include <map>
#include <set>

namespace asmopt {
namespace {

using Edges = std::vector<std::vector<uint32_t>>;

/// The graph with calls and returns as edges. Each set of subroutines returns through a node of its own.
Edges edgesThroughCalls(const Cfg& cfg) {
  Edges edges;
  for (const Block& block : cfg.blocks) edges.push_back(block.successors);
  for (const Subroutines& callees : cfg.subroutines) {
    std::vector<uint32_t> returnPoints;
    for (const uint32_t caller : callees.callers) {
      returnPoints.insert(returnPoints.end(), edges[caller].begin(), edges[caller].end());
      edges[caller].insert(edges[caller].end(), callees.entries.begin(), callees.entries.end());
    }
    for (const uint32_t exit : callees.exits) edges[exit].push_back(static_cast<uint32_t>(edges.size()));
    edges.push_back(std::move(returnPoints));
  }
  return edges;
}

Edges reversed(const Edges& forward) {
  Edges backward(forward.size());
  for (uint32_t from = 0; from < forward.size(); ++from)
    for (const uint32_t to : forward[from]) backward[to].push_back(from);
  return backward;
}

/// Marks the nodes reached from those in `stack` without going on through `stop`.
std::vector<bool> reachable(const Edges& edges, std::vector<uint32_t> stack, uint32_t stop) {
  std::vector<bool> seen(edges.size());
  while (!stack.empty()) {
    const uint32_t at = stack.back();
    stack.pop_back();
    for (const uint32_t next : edges[at]) {
      if (seen[next]) continue;
      seen[next] = true;
      if (next != stop) stack.push_back(next);
    }
  }
  return seen;
}

}  // namespace

std::vector<bool> blocksAcrossGaps(const Program& program, const Cfg& cfg, std::span<const Gap> gaps) {
  const auto blockOf = [&](const Instruction* item) { return cfg.blockAt(program.positionOf(*item)); };
  std::vector<bool> across(cfg.blocks.size());
  std::map<uint32_t, std::set<uint32_t>> endsByStart;
  for (const Gap& gap : gaps) {
    const uint32_t to = blockOf(gap.consumer);
    const uint32_t from = gap.producer != nullptr ? blockOf(gap.producer) : to;
    across[from] = across[to] = true;
    if (from != to || !std::less{}(gap.producer, gap.consumer)) endsByStart[from].insert(to);
  }
  if (endsByStart.empty()) return across;

  const Edges forward = edgesThroughCalls(cfg);
  const Edges backward = reversed(forward);
  for (const auto& [from, ends] : endsByStart) {
    const std::vector<bool> after = reachable(forward, {from}, from);
    const std::vector<bool> before = reachable(backward, {ends.begin(), ends.end()}, from);
    for (uint32_t index = 0; index < across.size(); ++index)
      if (after[index] && before[index]) across[index] = true;
  }
  return across;
}

std::vector<bool> blocksLeadingTo(const Cfg& cfg, std::span<const uint32_t> positions) {
  std::vector<uint32_t> ends;
  ends.reserve(positions.size());
  for (const uint32_t position : positions) ends.push_back(cfg.blockAt(position));
  std::vector<bool> leading = reachable(reversed(edgesThroughCalls(cfg)), ends, kNone);
  for (const uint32_t end : ends) leading[end] = true;
  leading.resize(cfg.blocks.size());
  return leading;
}

}  // namespace asmopt
