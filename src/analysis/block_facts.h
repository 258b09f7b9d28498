#pragma once

#include <vector>

#include "ir/cfg.h"

namespace asmopt {

/// What code motion within a block needs to know about the rest of its function.
struct BlockFacts {
  bool sccLiveOut = false;
  bool storeReachesBarrier = false;  // then a barrier may publish a store, and no load crosses one
  bool storeFollowsBarrier = false;  // then a barrier may release a store over what a load has read
  bool nearOpaque = false;           // its waits, nops or order may serve code that is not understood
  bool functionHasPinned = false;
};

std::vector<BlockFacts> findBlockFacts(const Program& program, const Cfg& cfg);

/// Whether SCC is read after `items` begin, before it is written.
bool sccLiveBefore(std::span<const Instruction> items, bool liveOut);

/// Whether the item may read SCC, or writes it.
bool decidesSccLiveness(const Instruction& item);

}  // namespace asmopt
