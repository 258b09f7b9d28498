#include "passes/program_analysis.h"

#include <algorithm>

#include "passes/code_hash.h"
#include "passes/repair.h"

namespace asmopt {

ProgramAnalysis::ProgramAnalysis(const Program& program, const PassContext& context, uint64_t programHash)
    : hash(programHash),
      items(program.items.data()),
      cfg(buildCfg(program)),
      rules(program, cfg, context.policy),
      backlogs(backlogAtBlockStarts(program, cfg)),
      facts(findBlockFacts(program, cfg)),
      loops(findLoops(program, cfg)),
      loopOf(cfg.blocks.size()),
      readsUnwaitedFill(cfg.blocks.size()) {
  std::vector<Gap> gaps;
  const auto run = [&](uint32_t block, HardwareState& state) {
    gaps.clear();
    for (const Instruction& item : itemsOf(program, cfg.blocks[block])) {
      const Footprint footprint(item);
      state.findGaps(item, footprint, gaps);
      state.advance(item, footprint);
    }
    readsUnwaitedFill[block] = std::ranges::any_of(
        gaps, [](const Gap& gap) { return gap.remedy == Remedy::None && gap.producer != nullptr; });
    needsRepair |= std::ranges::any_of(gaps, [&context](const Gap& gap) {
      return gap.remedy != Remedy::None && !isTolerated(gap, context);
    });
  };
  states = solveHardware(program, cfg, rules, {Scope::All, run});

  for (const Block& block : cfg.blocks) blockHashes.push_back(hashOf(itemsOf(program, block)));
  for (const Loop& loop : loops)
    for (uint32_t block = loop.head; block <= loop.tail; ++block)
      if (loopOf[block] == nullptr) loopOf[block] = &loop;
}

const ProgramAnalysis& analyse(const Program& program, PassContext& context) {
  const uint64_t hash = hashOf(program.items);
  if (!context.analysis || context.analysis->hash != hash ||
      context.analysis->items != program.items.data()) {
    context.analysis.reset();
    context.analysis = std::make_shared<ProgramAnalysis>(program, context, hash);
  }
  return *context.analysis;
}

}  // namespace asmopt
