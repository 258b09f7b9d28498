#include "analysis/hardware/gaps.h"

#include <algorithm>

#include "analysis/flow/repeated_tests.h"
#include "analysis/hardware/gap_spans.h"
#include "analysis/hardware/hardware_flow.h"

namespace asmopt {
namespace {

std::vector<Gap> collectGaps(const Program& program, const Cfg& cfg, const RuleSet& rules,
                             const RepeatedTests* tests = nullptr, std::vector<bool> only = {}) {
  std::vector<std::vector<Gap>> byBlock(cfg.blocks.size());
  HardwareWalk walk{.scope = tests != nullptr ? Scope::Counters : Scope::All, .only = std::move(only)};
  walk.run = [&](uint32_t block, HardwareState& state) {
    byBlock[block].clear();
    for (const Instruction& item : itemsOf(program, cfg.blocks[block])) {
      const Footprint footprint(item);
      state.findGaps(item, footprint, byBlock[block]);
      state.advance(item, footprint);
      if (tests != nullptr) tests->advance(cfg.blocks[block], item, state.counters());
    }
  };
  if (tests != nullptr)
    walk.follow = [tests](uint32_t from, uint32_t to, HardwareState& state) {
      tests->follow(from, to, state.counters());
    };
  solveHardware(program, cfg, rules, walk);

  std::vector<Gap> gaps;
  for (const std::vector<Gap>& found : byBlock) gaps.insert(gaps.end(), found.begin(), found.end());
  return gaps;
}

bool guardsRegister(const Gap& gap) {
  return gap.remedy == Remedy::Wait && !gap.harmless && gap.regs.count > 0 && gap.counter <= Counter::VmVsrc;
}

}  // namespace

std::vector<Gap> findGaps(const Program& program, const Policy& policy) {
  const Cfg& cfg = cfgOf(program);
  const RuleSet rules(program, cfg, policy);
  std::vector<Gap> gaps = collectGaps(program, cfg, rules);
  std::vector<uint32_t> doubted;
  for (const Gap& gap : gaps)
    if (guardsRegister(gap)) doubted.push_back(static_cast<uint32_t>(gap.consumer - program.items.data()));
  if (doubted.empty()) return gaps;
  const RepeatedTests tests(program, cfg);
  if (tests.empty()) return gaps;

  const std::vector<Gap> feasible = collectGaps(program, cfg, rules, &tests, blocksLeadingTo(cfg, doubted));
  for (Gap& gap : gaps) {
    if (!guardsRegister(gap)) continue;
    const auto atConsumer = std::ranges::equal_range(feasible, gap.consumer, std::less{}, &Gap::consumer);
    gap.harmless = std::ranges::none_of(atConsumer, [&gap](const Gap& other) {
      return other.producer == gap.producer && other.counter == gap.counter && !other.harmless;
    });
    gap.ruledOut = gap.harmless;
    gap.disputed |= gap.harmless;
  }
  return gaps;
}

}  // namespace asmopt
