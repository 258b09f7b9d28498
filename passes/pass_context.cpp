#include <algorithm>

#include "analysis/rule_set.h"
#include "passes/pass.h"
#include "passes/repair.h"

namespace asmopt {
namespace {

/// Marks the blocks reached from `start` without going on through `stop`.
std::vector<bool> reachable(const Cfg& cfg, uint32_t start, uint32_t stop,
                            std::vector<uint32_t> Block::* edges) {
  std::vector<bool> seen(cfg.blocks.size());
  std::vector<uint32_t> stack{start};
  while (!stack.empty()) {
    const uint32_t at = stack.back();
    stack.pop_back();
    for (const uint32_t next : cfg.blocks[at].*edges) {
      if (seen[next]) continue;
      seen[next] = true;
      if (next != stop) stack.push_back(next);
    }
  }
  return seen;
}

/// Freezes each block on a path across a gap, so that the distance across it cannot shrink.
void freezePaths(const Program& program, const Cfg& cfg, const std::set<std::pair<uint32_t, uint32_t>>& spans,
                 PassContext& context) {
  std::vector<bool> frozen(cfg.blocks.size());
  for (const auto& [from, to] : spans) {
    frozen[from] = frozen[to] = true;
    const std::vector<bool> after = reachable(cfg, from, from, &Block::successors);
    const std::vector<bool> before = reachable(cfg, to, from, &Block::predecessors);
    for (size_t index = 0; index < frozen.size(); ++index)
      if (after[index] && before[index]) frozen[index] = true;
  }
  // Calls on such a path run their subroutines.
  const bool anyCall = std::ranges::any_of(cfg.subroutines, [&](const Subroutines& callees) {
    return std::ranges::any_of(callees.callers, [&](uint32_t caller) { return frozen[caller]; });
  });
  for (size_t index = 0; index < frozen.size(); ++index)
    if (frozen[index] || (anyCall && cfg.blocks[index].inSubroutine))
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

  std::set<std::pair<uint32_t, uint32_t>> spans;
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
      spans.emplace(from, to);
    }
  }
  freezePaths(program, cfg, spans, context);
}

}  // namespace asmopt
