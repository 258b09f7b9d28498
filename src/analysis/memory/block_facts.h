// Passes move code within one block, but whether that is safe can depend on the whole function: on SCC being
// live, on stores around barriers, on flags, and on code that is not understood. This finds those facts for
// each block.
#pragma once

#include <vector>

#include "analysis/memory/handshakes.h"
#include "ir/cfg.h"

namespace asmopt {

/// How the waves of a kernel may pass data to each other.
struct Sharing {
  bool storeFollowsBarrier = true;  // then a barrier may release a store over what a load has read
  Handshakes handshakes;
};

/// What code motion within a block needs to know about the rest of its function.
struct BlockFacts {
  bool sccLiveOut = false;
  Sharing sharing{false};
  bool nearOpaque = false;         // its waits, nops or order may serve code that is not understood
  bool functionHasPinned = false;  // or inline assembly: code that is not to be given padding
};

std::vector<BlockFacts> findBlockFacts(const Program& program, const Cfg& cfg);

/// Whether SCC is read after `items` begin, before it is written.
bool sccLiveBefore(std::span<const Instruction> items, bool liveOut);

/// Whether the item may read SCC, or writes it.
bool decidesSccLiveness(const Instruction& item);

}  // namespace asmopt
