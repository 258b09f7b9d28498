// The waves of a workgroup may take turns on a SIMD: in loops of their own, at different priorities, or some
// barriers apart. The values of the wave id say which way each one goes, and so what it has passed when it
// comes to a loop. Waves are dealt out to the SIMDs in turn.
#pragma once

#include "analysis/flow/loops.h"
#include "analysis/memory/kernel_trace.h"
#include "isa/timings.h"

namespace asmopt {

/// Adds the loops of the traced kernel in which the waves of a SIMD do not run in step. `loops` are those of
/// the whole program.
void findWaveRoles(const Program& program, const KernelTrace& trace, std::span<const Loop> loops,
                   RolesByLoop& roles);

/// What `RolesByLoop` knows a loop by. It stays the same while code moves within blocks.
inline uint32_t idOfLoop(const Program& program, const Loop& loop) {
  return program.items[cfgOf(program).blocks[loop.head].begin].id;
}

/// Whether a wave stops here until the others of its workgroup have come.
bool holdsWave(const Instruction& item);

constexpr uint32_t kPriorityMask = 3;

}  // namespace asmopt
