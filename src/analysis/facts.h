// The `Fact`s of a program. They take all of a kernel to find, and stay true while its instructions move.
#pragma once

#include <vector>

#include "analysis/hardware/unexplained_nops.h"
#include "analysis/memory/synchronization.h"

namespace asmopt {

/// By position.
inline std::vector<Facts> findFacts(const Program& program, const Policy& policy) {
  std::vector<Facts> facts(program.items.size());
  findSynchronizationFacts(program, facts);
  findUnexplainedNops(program, policy, facts);
  return facts;
}

}  // namespace asmopt
