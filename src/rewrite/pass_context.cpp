#include "analysis/hardware/rule_set.h"
#include "analysis/timing/loop_estimate.h"
#include "rewrite/pass.h"
#include "rewrite/repair.h"

namespace asmopt {

void prepareContext(const Program& program, PassContext& context) {
  prepareContext(program, findGaps(program, context.policy), context);
}

void prepareContext(const Program& program, std::span<const Gap> gaps, PassContext& context) {
  context.timings = withConflicts(context.timings, program);
  const Cfg& cfg = cfgOf(program);
  // Then there is nothing to tolerate or to insert.
  if (gaps.empty()) return markRepaired(program, context);
  noteKnownGaps(program, gaps, context);
  const RuleSet rules(program, cfg, context.policy);
  for (const Gap& gap : gaps) {
    const Block& block = cfg.blocks[cfg.blockAt(static_cast<uint32_t>(gap.consumer - program.items.data()))];
    // Who writes no waits at all leaves them to us, and gets all that LLVM would insert. The xcnt waits of
    // a mode that was never selected are only for whole kernels, which a compiler may have written.
    const bool fragment = labelOf(program, cfg.blocks[block.function]).empty();
    const bool leftToUs = rules.isWaitFree(block) && !(fragment && gap.counter == Counter::X) &&
                          !context.policy.sets(gap.rule->id, RuleLevel::Off);
    if (!context.policy.repair || (gap.harmless && !leftToUs))
      context.toleratedGaps.emplace(gap.consumer->id, gap.producer != nullptr ? gap.producer->id : kNone,
                                    gap.rule->id);
  }
}

}  // namespace asmopt
