#include "lift/tolerated_gaps.h"

#include "analysis/hardware/hardware_solution.h"
#include "analysis/memory/lds_facts.h"
#include "ir/intent.h"

namespace asmopt {
namespace {

auto keyOfGap(const Gap& gap, bool whileHarmless) {
  return std::tuple(gap.consumer->id, gap.producer != nullptr ? gap.producer->id : kNone, gap.rule->id,
                    whileHarmless);
}

}  // namespace

ToleratedGaps::ToleratedGaps(const Program& input, const Policy& policy) {
  for (const LdsRace& race : ldsFactsOf(input).races)
    if (race.isCertain && !policy.sets(ruleOf(race).id, RuleLevel::Off) &&
        (!policy.repair || placeOfCure(input, race, policy) == kNone))
      races.emplace_back(race.standsForMore ? kNone : input.items[race.earlier].id,
                         input.items[race.later].id);
  const Cfg& cfg = cfgOf(input);
  const HardwareSolution& hardware = hardwareOf(input, policy);
  for (const Gap& gap : hardware.gaps) {
    const Block& block = cfg.blocks[cfg.blockAt(input.positionOf(*gap.consumer))];
    // Who writes no waits at all leaves them to us, and gets all that LLVM would insert. The xcnt waits of
    // a mode that was never selected are only for whole kernels, which a compiler may have written.
    const bool leftToUs = hardware.rules.isWaitFree(block) && !policy.sets(gap.rule->id, RuleLevel::Off) &&
                          !(gap.counter == Counter::X && labelOf(input, cfg.blocks[block.function]).empty());
    const bool isAllowed =
        allows(input, gap.consumer, gap.rule->id) || allows(input, gap.producer, gap.rule->id);
    // A walk that plans padding does not know which gaps are ruled out.
    if (!policy.repair || isAllowed || (gap.harmless && !leftToUs))
      gaps_.insert(keyOfGap(gap, policy.repair && gap.harmless && !gap.ruledOut));
  }
}

bool ToleratedGaps::has(const Gap& gap) const {
  return gaps_.contains(keyOfGap(gap, false)) || (gap.harmless && gaps_.contains(keyOfGap(gap, true)));
}

void ToleratedGaps::forgetClosed(const Program& program, const Policy& policy) {
  if (gaps_.empty()) return;
  std::set<uint32_t> consumers;
  for (const Gap& gap : hardwareOf(program, policy).gaps)
    if (has(gap)) consumers.insert(gap.consumer->id);
  std::erase_if(gaps_, [&consumers](const auto& gap) { return !consumers.contains(std::get<0>(gap)); });
}

void ToleratedGaps::forgetThoseOf(const std::set<uint32_t>& ids) {
  std::erase_if(gaps_, [&ids](const auto& gap) {
    return ids.contains(std::get<0>(gap)) || ids.contains(std::get<1>(gap));
  });
}

}  // namespace asmopt
