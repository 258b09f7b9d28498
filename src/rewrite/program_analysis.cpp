#include "rewrite/program_analysis.h"

#include "analysis/hardware/gap_spans.h"
#include "ir/clauses.h"
#include "ir/intent.h"
#include "rewrite/code_hash.h"
#include "rewrite/repair.h"

namespace asmopt {
namespace {

/// Pinned code cannot be given the waits of --memory-waits=lds, so its distance from the operations that
/// they would finish must not shrink.
void addUnfinishedLds(const HardwareState& state, const Instruction& pinned, std::vector<Gap>& out) {
  for (const Pending& op : state.counters().pending()) {
    if (op.producer == nullptr || !op.inSureView() || op.queue > Queue::Tensor) continue;
    const bool beforeBarrier =
        pinned.is(Trait::Barrier) && op.duty == Pending::Duty::Finish && accessesLds(*op.producer);
    if (beforeBarrier || (op.duty == Pending::Duty::FillLds && mayShareLds(*op.producer, pinned)))
      out.push_back({&ruleNamed("memory-waits"), &pinned, op.producer});
  }
}

/// A race survives only as long as one wave takes longer from one access to the other than another lags.
void addOpenRaces(const Program& program, const PassContext& context, std::vector<Gap>& out) {
  if (context.openRaces.empty()) return;
  std::vector<const Instruction*> byId(program.nextId);
  for (const Instruction& item : program.items) byId[item.id] = &item;
  for (const auto& [earlier, later] : context.openRaces)
    if (byId[earlier] != nullptr && byId[later] != nullptr)
      out.push_back({.consumer = byId[later], .producer = byId[earlier]});
}

/// Who counts out the distance of a call has laid the code out by hand, as in MIOpen's Winograd kernels. Its
/// nops align long instructions, which the cycle model cannot see.
void holdCountedCalls(const Program& program, const Cfg& cfg, std::vector<bool>& frozen) {
  std::vector<int> spans(cfg.blocks.size() + 1);  // how many begin at a block, less those that end
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    const uint32_t label = program.items[block.end - 1].target;
    if (block.callees == kNone || label == kNone || !program.labels[label].madeUp) continue;
    for (const uint32_t entry : cfg.subroutines[block.callees].entries) {
      ++spans[std::min(index + 1, entry)];
      --spans[std::max(index + 1, entry)];
    }
  }
  int open = 0;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    open += spans[index];
    if (open > 0) frozen[index] = true;
  }
}

/// A clause that takes in what it may not, or runs past its block, would change with any line that it spans.
void holdMalformedClauses(const Program& program, const Cfg& cfg, std::vector<bool>& frozen) {
  for (uint32_t at = 0; at < program.items.size(); ++at) {
    if (!program.items[at].is(Trait::Clause)) continue;
    const std::vector<const Instruction*> members = clauseMembers(std::span(program.items).subspan(at));
    const uint32_t first = cfg.blockAt(at);
    const uint32_t last =
        members.empty() ? first : cfg.blockAt(static_cast<uint32_t>(members.back() - program.items.data()));
    if (first != last || illegalClauseMember(members) != nullptr)
      std::fill(frozen.begin() + first, frozen.begin() + last + 1, true);
  }
}

}  // namespace

ProgramAnalysis::ProgramAnalysis(const Program& program, const PassContext& context)
    : cfg(cfgOf(program)),
      rules(program, cfg, context.policy),
      backlogs(backlogAtBlockStarts(program)),
      facts(findBlockFacts(program, cfg)),
      deliberate(findDeliberatePadding(program.items)),
      loops(findLoops(program, cfg)),
      loopOf(cfg.blocks.size()) {
  std::vector<std::vector<Gap>> gaps(cfg.blocks.size());
  const auto run = [&](uint32_t block, HardwareState& state) {
    gaps[block].clear();
    for (const Instruction& item : itemsOf(program, cfg.blocks[block])) {
      const Footprint footprint(item);
      state.findGaps(item, footprint, gaps[block]);
      if (item.pinned && (accessesLds(item) || item.isAny({Trait::LdsDrain, Trait::Barrier})))
        addUnfinishedLds(state, item, gaps[block]);
      state.advance(item, footprint);
    }
  };
  states = solveHardware(program, cfg, rules, {Scope::All, run});

  std::vector<Gap> open;
  for (const std::vector<Gap>& ofBlock : gaps) {
    for (Gap gap : ofBlock) {
      const bool curable = gap.remedy != Remedy::None;
      const bool tolerated = isTolerated(gap, context);
      const bool toRepair = curable && !tolerated && !gap.consumer->pinned;
      needsRepair |= toRepair;
      needsWaits |= toRepair && gap.remedy == Remedy::Wait;
      if (gap.harmless || isToleratedAs(gap, Tolerance::RuledOut, context) ||
          (curable ? !tolerated && !gap.consumer->pinned : gap.producer == nullptr))
        continue;
      if (!curable) gap.producer = nullptr;  // the overlap is a guess, so only the reading block is held
      open.push_back(gap);
    }
  }
  addOpenRaces(program, context, open);
  frozen = blocksAcrossGaps(program, cfg, open);
  holdCountedCalls(program, cfg, frozen);
  holdMalformedClauses(program, cfg, frozen);

  for (const Block& block : cfg.blocks) blockHashes.push_back(hashOf(itemsOf(program, block)));
  for (const Loop& loop : loops)
    for (uint32_t block = loop.head; block <= loop.tail; ++block)
      if (loopOf[block] == nullptr) loopOf[block] = &loop;
}

const ProgramAnalysis& analyse(const Program& program, PassContext& context) {
  return context.analysis.at(program.revision,
                             [&] { return std::make_shared<ProgramAnalysis>(program, context); });
}

}  // namespace asmopt
