#include <algorithm>

#include "analysis/rule_set.h"
#include "passes/pass.h"
#include "passes/repair.h"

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

/// Freezes each block on a path across a gap, so that the distance across it cannot shrink.
/// `spans` gives the consumers' blocks for each producer's block.
void freezePaths(const Program& program, const Cfg& cfg, const std::map<uint32_t, std::set<uint32_t>>& spans,
                 PassContext& context) {
  if (spans.empty()) return;
  const Edges forward = edgesThroughCalls(cfg);
  Edges backward(forward.size());
  for (uint32_t from = 0; from < forward.size(); ++from)
    for (const uint32_t to : forward[from]) backward[to].push_back(from);

  std::vector<bool> frozen(cfg.blocks.size());
  for (const auto& [from, ends] : spans) {
    const std::vector<bool> after = reachable(forward, {from}, from);
    const std::vector<bool> before = reachable(backward, {ends.begin(), ends.end()}, from);
    for (uint32_t index = 0; index < frozen.size(); ++index)
      if ((after[index] && before[index]) || index == from || ends.contains(index)) frozen[index] = true;
  }
  for (size_t index = 0; index < frozen.size(); ++index)
    if (frozen[index])
      for (const Instruction& item : itemsOf(program, cfg.blocks[index])) context.frozenItems.insert(item.id);
}

}  // namespace

void prepareContext(const Program& program, PassContext& context) {
  const Cfg cfg = buildCfg(program);
  prepareContext(program, cfg, findGaps(program, cfg, context.policy), context);
}

void prepareContext(const Program& program, const Cfg& cfg, std::span<const Gap> gaps, PassContext& context) {
  // Then there is nothing to tolerate, to freeze or to insert.
  if (gaps.empty()) return markRepaired(program, context, true, true);
  const RuleSet rules(program, cfg, context.policy);
  const auto blockOf = [&](const Instruction* item) {
    return cfg.blockAt(static_cast<uint32_t>(item - program.items.data()));
  };

  std::map<uint32_t, std::set<uint32_t>> spans;
  for (const Gap& gap : gaps) {
    const uint32_t to = blockOf(gap.consumer);
    const Block& block = cfg.blocks[to];
    // Who writes no waits at all leaves them to us, and gets all that LLVM would insert. The xcnt waits of
    // a mode that was never selected are only for whole kernels, which a compiler may have written.
    const bool fragment = labelOf(program, cfg.blocks[block.function]).empty();
    const bool leftToUs = rules.isWaitFree(block) && !(fragment && gap.counter == Counter::X);
    if (!context.policy.repair || (gap.harmless && !leftToUs))
      context.toleratedGaps.emplace(gap.consumer->id, gap.producer != nullptr ? gap.producer->id : kNone,
                                    gap.rule->id);

    const bool staysOpen = gap.remedy != Remedy::None && (!context.policy.repair || gap.consumer->pinned);
    if (!staysOpen || gap.harmless) continue;
    const uint32_t from = gap.producer != nullptr ? blockOf(gap.producer) : to;
    if (from == to && std::less{}(gap.producer, gap.consumer)) {
      context.frozenItems.insert(gap.consumer->id);
    } else {
      spans[from].insert(to);
    }
  }
  freezePaths(program, cfg, spans, context);
}

}  // namespace asmopt
