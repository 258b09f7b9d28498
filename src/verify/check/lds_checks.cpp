// Puts what the addresses show into words.
#include <fmt/core.h>

#include "analysis/hardware/gap_text.h"
#include "analysis/memory/lds_facts.h"
#include "verify/check/value_checks.h"

namespace asmopt {
namespace {

std::string_view verbOf(const Instruction& access) {
  return access.is(Trait::LdsFill)                         ? "fills"
         : access.is(Trait::Ds) && access.is(Trait::Store) ? "writes"
                                                           : "reads";
}

void reportRace(FindingSink& sink, const LdsRace& race) {
  const Program& program = sink.program();
  const Instruction& earlier = program.items[race.earlier];
  const Instruction& later = program.items[race.later];
  const std::string meeting =
      fmt::format("in wave {} {} LDS byte {}, which {} {} in wave {}", race.laterWave, verbOf(later),
                  race.byte, describeInstruction(program, earlier), verbOf(earlier), race.earlierWave);
  WaitCounts wait;
  wait.set(race.counter, race.count);
  FindingSink::Fault fault{.rule = ruleOf(race).id,
                           .place = later,
                           .cause = &earlier,
                           .isDoubtful = !race.isCertain,
                           .group = cfgOf(program).blockAt(race.later)};
  if (race.kind == LdsRace::Kind::NoBarrier) {
    fault.message = meeting + ", with no barrier between";
    fault.fix = "put a barrier between the two, after a wait for the first";
  } else if (race.kind == LdsRace::Kind::UnfinishedInWave) {
    fault.message = meeting + " and may not have finished";
    fault.fix = fmt::format("insert `{}` before it", spellWait(wait));
  } else {
    const std::string barrier = describeInstruction(program, program.items[race.barrier]);
    fault.message = fmt::format("{} and may not have finished at {}", meeting, barrier);
    fault.fix = fmt::format("insert `{}` before {}", spellWait(wait), barrier);
    fault.group = uint64_t{race.barrier} << 8 | static_cast<uint64_t>(race.counter);
  }
  fault.isGap = placeOfCure(program, race, sink.policy()) != kNone;
  sink.add(fault);
}

}  // namespace

void checkLds(FindingSink& sink, const RuleSet& rules) {
  const Program& program = sink.program();
  const LdsFacts& facts = ldsFactsOf(program);
  // One wait cures a group, so the race with the strictest count speaks for it.
  std::vector<LdsRace> races = facts.races;
  std::ranges::stable_sort(
      races, {}, [](const LdsRace& race) { return race.kind == LdsRace::Kind::NoBarrier ? 0 : race.count; });
  const Cfg& cfg = cfgOf(program);
  // Where all such waits are asked for anyway, the gap finder has reported them.
  for (const LdsRace& race : races)
    if (race.kind == LdsRace::Kind::NoBarrier ||
        rules.memoryWaits(cfg.blocks[cfg.blockAt(race.later)]) == MemoryWaits::Keep)
      reportRace(sink, race);
  for (const LdsFacts::Overrun& overrun : facts.overruns) {
    const Instruction& access = program.items[overrun.position];
    sink.add(
        {"lds-bounds", access,
         fmt::format("in wave {} {} LDS byte {}, but the {} has only {} bytes", overrun.wave, verbOf(access),
                     overrun.byte, overrun.isChipLimit ? "chip" : "workgroup", overrun.limit),
         overrun.isChipLimit ? "" : "raise the descriptor's size, or give --lds-size if the launch adds LDS",
         nullptr, false, cfg.blockAt(overrun.position)});
  }
  for (const LdsFacts::FalseNames& names : facts.falseNames)
    sink.add({"lds-name", program.items[names.other],
              fmt::format("and {} have different `lds=` names, but both touch LDS byte {}",
                          describeInstruction(program, program.items[names.one]), names.byte),
              "give them the same name", &program.items[names.one]});
}

}  // namespace asmopt
