// Terms stand for values only if every wait and nop is in place. Instructions have no partners here, so a gap
// of the result is excused only by one of the original between the very same two instructions.
#include <fmt/core.h>

#include "analysis/hardware/gaps.h"
#include "verify/validate/by_value/lockstep.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

bool isSame(const Instruction* one, const Instruction* other) {
  return one == nullptr || other == nullptr ? one == other : sameOperation(*one, *other);
}

uint64_t keyOf(const Gap& gap) {
  return mixHash(mixHash(gap.consumer->signature, gap.producer != nullptr ? gap.producer->signature : 0),
                 gap.regs.first);
}

/// These only guess what the author meant. `checkPromisesAlong` holds the result to what the original does.
bool isGuess(const Gap& gap) { return gap.doubt == Doubt::AliasGuess && gap.remedy == Remedy::None; }

}  // namespace

void checkPaddingAlone(Pairing& pairing, const Policy& policy) {
  const Outline& after = pairing.after;
  std::multimap<uint64_t, Gap> known;
  for (const Gap& gap : findGaps(pairing.before.program, policy)) known.emplace(keyOf(gap), gap);
  const std::multimap<uint64_t, Gap> all = known;
  for (const Gap& gap : findGaps(after.program, policy)) {
    if (isGuess(gap)) continue;
    // Relying on counter capacity is safe, but nothing may start to.
    const auto hadOne = [&gap](const auto& entry) { return isSame(entry.second.consumer, gap.consumer); };
    if (gap.harmless && !policy.sets(gap.rule->id, RuleLevel::Off) &&
        (gap.consumer->pinned || std::ranges::any_of(all, hadOne)))
      continue;
    const auto [first, end] = known.equal_range(keyOf(gap));
    const auto excuse = std::find_if(first, end, [&gap](const auto& entry) {
      const Gap& old = entry.second;
      const bool countsSlots = gap.remedy == Remedy::ScalarNops || gap.remedy == Remedy::VectorNops;
      return isSame(old.consumer, gap.consumer) && isSame(old.producer, gap.producer) &&
             (!countsSlots || old.amount >= gap.amount);
    });
    if (excuse != end) {
      known.erase(excuse);
      continue;
    }
    const std::string cause = gap.producer != nullptr ? " after " + quotedWithLine(after, *gap.producer) : "";
    pairing.reject(gap.rule->id, gap.consumer, nullptr,
                   fmt::format("{} comes too early{}; the original has no such gap",
                               quoted(after, *gap.consumer), cause));
  }
  std::vector<const Instruction*> faulty = findFaultyHints(pairing.before);
  for (const Instruction* item : findFaultyHints(after)) {
    const auto excuse =
        std::ranges::find_if(faulty, [item](const Instruction* old) { return isSame(old, item); });
    if (excuse != faulty.end())
      faulty.erase(excuse);
    else
      pairing.reject(item->is(Trait::Clause) ? "CL-ENC" : "RU-SAFE", item, nullptr,
                     fmt::format("the hint of {} does not hold", quoted(after, *item)));
  }
}

}  // namespace asmopt::validator
