// Puts a wait before each instruction that would meet an operation in flight, with the loosest count that
// holds on every path. It reads the whole graph, and moves nothing. A wait that a loop needs
// only on its first trip goes before the loop. It first evaluates the LDS
// addresses: a race that a wait can cure gets one, and what they prove stays on the accesses for the passes
// that follow.
#include <fmt/core.h>

#include <array>

#include "analysis/hardware/gap_text.h"
#include "analysis/memory/lds_facts.h"
#include "emit/repair/repair.h"
#include "ir/fillers.h"
#include "ir/intent.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr std::array kWaitOptions{
    PassOption{"wmma-distance", 0, 0, 64,
               "in expert mode, leave out the va_vdst wait for a plain VALU this many WMMAs back; 0 is off. "
               "RISK: no source guarantees any distance, and a short one corrupts results silently"}};

/// Gives each access its `LdsClass`. Throws InputError if an `lds=` name is false, since it would miscompile.
void applyLdsProofs(const PassRun& run) {
  const Policy& policy = run.kernel.policy;
  const Program& program = run.kernel.program;
  const LdsFacts& facts = ldsFactsOf(program);
  for (const LdsFacts::FalseNames& names : facts.falseNames) {
    const Instruction& one = program.items[names.one];
    const Instruction& other = program.items[names.other];
    if (policy.sets("lds-name", RuleLevel::Off) || policy.sets("lds-name", RuleLevel::Warning) ||
        allows(program, &one, "lds-name") || allows(program, &other, "lds-name"))
      continue;
    throw InputError(
        fmt::format("this access and {} have different `lds=` names, but both touch LDS byte {} [lds-name]",
                    describeInstruction(program, one), names.byte),
        locate(program, other.statement));
  }
  for (const uint32_t function : run.wantsRemarks ? facts.lackSize : std::vector<uint32_t>())
    run.remarks.push_back(
        {.severity = Severity::Remark,
         .rule = "lds-proof",
         .where = locate(program, program.items[cfgOf(program).blocks[function].begin].statement),
         .message =
             "LDS accesses are not proved apart, since this kernel allows workgroups of several shapes",
         .fix = "give --workgroup-size, or .reqd_workgroup_size in the metadata"});
  if (!facts.classes.empty()) run.kernel.editor.setLdsClasses(facts.classes);
}

/// The waits that cure the program's races, in text order.
std::vector<Insertion> planRaceWaits(const Program& program, const Policy& policy) {
  if (!policy.repair) return {};
  std::map<std::pair<uint32_t, Counter>, Gap> strictest;
  for (const LdsRace& race : ldsFactsOf(program).races) {
    const uint32_t place = placeOfCure(program, race, policy);
    if (place == kNone) continue;
    const Gap gap{&ruleOf(race),
                  &program.items[race.barrier != kNone ? race.barrier : race.later],
                  &program.items[race.earlier],
                  {},
                  Remedy::Wait,
                  race.counter,
                  race.count};
    Gap& known = strictest.try_emplace({place, race.counter}, gap).first->second;
    if (gap.amount < known.amount) known = gap;
  }
  std::vector<Insertion> insertions;
  for (const auto& [key, gap] : strictest) {
    WaitCounts counts;
    counts.set(gap.counter, gap.amount);
    std::vector<Instruction> wait;
    draftWaits(counts, program.items[key.first], wait);
    insertions.push_back({key.first, {wait.front(), gap}});
  }
  return insertions;
}

bool runInsertWaits(const PassRun& run) {
  KernelState& kernel = run.kernel;
  // Later rounds only reorder, which keeps the proofs true and opens no race.
  if (std::exchange(kernel.hasLdsProofs, true)) return insertWaits(kernel);
  const bool hasRaces = !planRaceWaits(kernel.program, kernel.policy).empty();
  applyLdsProofs(run);
  const bool changed = insertWaits(kernel);
  // The waits for registers may have cured some.
  const std::vector<Insertion> cures =
      hasRaces ? planRaceWaits(kernel.program, kernel.policy) : std::vector<Insertion>();
  if (cures.empty()) return changed;
  applyInsertions(kernel.editor, cures);
  insertWaits(kernel);
  return true;
}

}  // namespace

const Pass kInsertWaitsPass{.name = "insert-waits",
                            .summary = "Insert the missing counter waits, across the whole graph",
                            .options = kWaitOptions,
                            .run = runInsertWaits,
                            .configure = [](const PassOptions& options, Policy& policy) {
                              policy.wmmaHidesVaVdst = static_cast<uint32_t>(options.at("wmma-distance"));
                            }};

}  // namespace asmopt
