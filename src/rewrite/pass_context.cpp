#include "analysis/facts.h"
#include "analysis/hardware/rule_set.h"
#include "analysis/memory/lds_facts.h"
#include "analysis/timing/loop_estimate.h"
#include "ir/intent.h"
#include "rewrite/pass.h"
#include "rewrite/repair.h"

#include <algorithm>

namespace asmopt {

void prepareContext(const Program& program, PassContext& context) {
  prepareContext(program, findGaps(program, context.policy), context);
}

void prepareContext(const Program& program, std::span<const Gap> gaps, PassContext& context) {
  context.timings = withConflictsAndRoles(context.timings, program);
  const Cfg& cfg = cfgOf(program);
  for (const LdsRace& race : ldsFactsOf(program).races)
    if (race.isCertain && !context.policy.sets(ruleOf(race).id, RuleLevel::Off) &&
        (!context.policy.repair || placeOfCure(program, race, context.policy) == kNone))
      context.openRaces.emplace_back(program.items[race.earlier].id, program.items[race.later].id);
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
    const bool isAllowed =
        allows(program, gap.consumer, gap.rule->id) || allows(program, gap.producer, gap.rule->id);
    if (context.policy.repair && !isAllowed && (!gap.harmless || leftToUs)) continue;
    const Tolerance why = gap.ruledOut   ? Tolerance::RuledOut
                          : gap.harmless ? Tolerance::WhileHarmless
                                         : Tolerance::Open;
    context.toleratedGaps.emplace(gap.consumer->id, gap.producer != nullptr ? gap.producer->id : kNone,
                                  gap.rule->id, why);
  }
}

void learnFacts(Editor& editor, PassContext& context, FactsAt when) {
  const std::vector<Instruction>& items = editor.program().items;
  std::vector<Facts> facts(items.size());
  findSynchronizationFacts(editor.program(), facts);
  if (when == FactsAt::Input) findUnexplainedNops(editor.program(), context.policy, facts);
  for (size_t at = 0; at < items.size(); ++at) {
    if (when == FactsAt::WithinStep) facts[at] = facts[at] & items[at].facts;
    if (items[at].has(Fact::UnexplainedNop)) facts[at].add(Fact::UnexplainedNop);
  }
  if (std::ranges::equal(facts, items, {}, {}, &Instruction::facts)) return;
  editor.setFacts(facts);
  context.analysis = {};
}

void noteKeptNops(Editor& editor, const PassContext& context) {
  const std::vector<Instruction>& items = editor.program().items;
  const auto wasUnexplained = [](const Instruction& item) { return item.has(Fact::UnexplainedNop); };
  if (std::ranges::none_of(items, wasUnexplained)) return;
  std::vector<Facts> facts(items.size());
  findUnexplainedNops(editor.program(), context.policy, facts);
  for (uint32_t at = 0; at < items.size(); ++at)
    if (wasUnexplained(items[at]) && facts[at].empty()) editor.setNote(at, std::string(kKeptNopNote));
}

}  // namespace asmopt
