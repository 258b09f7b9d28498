#pragma once

#include <cstdint>
#include <vector>

#include "analysis/flow/loops.h"
#include "analysis/hardware/hardware_flow.h"
#include "analysis/memory/block_facts.h"
#include "analysis/memory/promises.h"
#include "rewrite/pass.h"

namespace asmopt {

/// All that the passes which rewrite blocks know about a whole program. It points into the item list.
struct ProgramAnalysis {
  ProgramAnalysis(const Program& program, const PassContext& context);
  ProgramAnalysis(const ProgramAnalysis&) = delete;
  ProgramAnalysis& operator=(const ProgramAnalysis&) = delete;

  Cfg cfg;  // a copy: the program drops its own at an edit, even one that is undone
  RuleSet rules;
  BlockStates states;
  std::vector<Backlog> backlogs;
  std::vector<BlockFacts> facts;
  std::vector<bool> deliberate;  // by position: padding that stays
  std::vector<Loop> loops;
  std::vector<const Loop*> loopOf;  // by block: the innermost, or null
  std::vector<uint64_t> blockHashes;
  /// By block: it lies across a gap or a race that stays open, or reads LDS while a fill may be in flight.
  /// Such code survives on timing, which a new order could change. Code that was laid out by hand is held
  /// too.
  std::vector<bool> frozen;
  bool needsRepair = false;
  bool needsWaits = false;
};

/// The analysis of the program as it stands. It is kept in the context until the program changes.
const ProgramAnalysis& analyse(const Program& program, PassContext& context);

}  // namespace asmopt
