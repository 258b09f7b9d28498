#pragma once

#include "trust/generator.h"

namespace asmopt::trust {

/// A kernel around one loop, which runs as many trips as s0 says. The seed picks the chip, the loop's layout
/// and what it holds: loads, LDS and barriers, matrix chains, copies, spills, packed and paired arithmetic,
/// instructions that constrain their registers, scalars kept in lanes, and code that only some lanes or trips
/// run. It reuses few registers, and stores some of them at its end.
Sample generateLoop(uint64_t seed);

}  // namespace asmopt::trust
