#include "analysis/hardware/unexplained_nops.h"

#include <algorithm>

#include "analysis/hardware/hardware_solution.h"
#include "ir/intent.h"
#include "ir/source.h"

namespace asmopt {
namespace {

constexpr int kMostRoundedUp = 7;  // wait states: to the next `s_nop 7`
constexpr int kBlocksAhead = 4;

bool isNop(const Instruction& item) { return item.isAny({Trait::ScalarNop, Trait::VectorNop}); }

/// Wait states and VALU slots.
struct NopCounts {
  int scalar = 0;
  int vector = 0;
};

class NopSurvey {
 public:
  NopSurvey(const Program& program, std::span<Facts> facts)
      : program_(program), cfg_(cfgOf(program)), facts_(facts) {}

  void surveyBlock(uint32_t index, HardwareState state) {
    const Block& block = cfg_.blocks[index];
    for (uint32_t at = block.begin, runEnd = 0; at < block.end; state.advance(program_.items[at++])) {
      if (at < runEnd || !isNop(program_.items[at])) continue;
      for (runEnd = at; runEnd < block.end && program_.items[runEnd].isFiller();) ++runEnd;
      surveyRun(index, at, runEnd, state);
    }
  }

 private:
  void surveyRun(uint32_t block, uint32_t begin, uint32_t end, HardwareState state) {
    written_ = needed_ = {};
    const Source& source = *program_.source;
    bool mustBeExact = source.isDisassembled;
    for (uint32_t at = begin; at < end; ++at) {
      const Instruction& item = program_.items[at];
      if (isNop(item))
        (item.is(Trait::VectorNop) ? written_.vector : written_.scalar) += waitStatesOf(item);
      else
        state.advance(item);
      mustBeExact |= item.statement != kNone && source.statements[item.statement].kind == StatementKind::Word;
    }
    ahead_.clear();
    lookAhead(std::move(state), block, end, program_.target.info().hazardReach, 0);

    const auto explains = [mustBeExact](int needed, int written) {
      return needed > 0 && written <= needed + (mustBeExact ? 0 : kMostRoundedUp);
    };
    for (uint32_t at = begin; at < end; ++at) {
      const Instruction& item = program_.items[at];
      if (!isNop(item)) continue;
      const bool isExplained = item.is(Trait::VectorNop) ? explains(needed_.vector, written_.vector)
                                                         : explains(needed_.scalar, written_.scalar);
      if (!isExplained) facts_[at].add(Fact::UnexplainedNop);
    }
  }

  /// Raises `needed_` to what the code from `position` on lacks without the run.
  void lookAhead(HardwareState state, uint32_t index, uint32_t position, int reach, int depth) {
    const Block& block = cfg_.blocks[index];
    const size_t passed = ahead_.size();
    const auto isSettled = [&] {
      return reach <= 0 || (needed_.scalar >= written_.scalar && needed_.vector >= written_.vector);
    };
    for (; position < block.end && !isSettled(); ++position) {
      const Instruction& item = program_.items[position];
      const Footprint footprint(item);
      gaps_.clear();
      state.findGaps(item, footprint, gaps_);
      for (const Gap& gap : gaps_) {
        if (std::ranges::count(ahead_, gap.producer) > 0) continue;
        if (gap.remedy == Remedy::ScalarNops) needed_.scalar = std::max<int>(needed_.scalar, gap.amount);
        if (gap.remedy == Remedy::VectorNops) needed_.vector = std::max<int>(needed_.vector, gap.amount);
      }
      state.advance(item, footprint);
      ahead_.push_back(&item);
      reach -= waitStatesOf(item);
    }
    for (const uint32_t next : block.successors)
      if (depth < kBlocksAhead && !isSettled())
        lookAhead(state, next, cfg_.blocks[next].begin, reach, depth + 1);
    ahead_.resize(passed);
  }

  const Program& program_;
  const Cfg& cfg_;
  std::span<Facts> facts_;
  NopCounts written_;
  NopCounts needed_;
  std::vector<const Instruction*> ahead_;  // since the run, on the path that is being followed
  std::vector<Gap> gaps_;
};

}  // namespace

void findUnexplainedNops(const Program& program, const Policy& policy, std::span<Facts> facts) {
  if (policy.keptNops == KeptNops::None || std::ranges::none_of(program.items, isNop)) return;
  for (size_t at = 0; at < program.items.size(); ++at) {
    const Instruction& item = program.items[at];
    const auto isNoted = [&] {
      return item.statement != kNone &&
             program.source->statements[item.statement].text().find(kKeptNopNote) != std::string_view::npos;
    };
    if (isNop(item) && (policy.keptNops == KeptNops::Marked ? item.has(Fact::UnexplainedNop) : isNoted()))
      facts[at].add(Fact::UnexplainedNop);
  }
  if (policy.keptNops == KeptNops::Marked) return;
  // A rule that the user has turned off still explains its nops.
  Policy strict = policy;
  strict.disputedRules = strict.coexecution = true;
  strict.ruleLevels.clear();
  const Cfg& cfg = cfgOf(program);
  std::optional<HardwareSolution> own;
  const BlockStates& states =
      (strict == policy ? hardwareOf(program, policy) : own.emplace(program, strict)).states;
  NopSurvey survey(program, facts);
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index)
    if (cfg.blocks[index].reached && states[index] &&
        std::ranges::any_of(itemsOf(program, cfg.blocks[index]), isNop))
      survey.surveyBlock(index, states[index]->within(Scope::Hazards));
}

}  // namespace asmopt
