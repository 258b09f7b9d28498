// Finds the nops that no rule accounts for. They may set a delay, or cure a hazard that no source lists, so
// they stay. A run of nops is explained if some hazard would open without it, and it is about as long as that
// needs: authors round up. In disassembled code, which has lost the marks of inline assembly, it must be
// exact.
#pragma once

#include <span>

#include "analysis/hardware/policy.h"
#include "ir/program.h"

namespace asmopt {

/// Adds `UnexplainedNop` to `facts`, which is by position.
void findUnexplainedNops(const Program& program, const Policy& policy, std::span<Facts> facts);

}  // namespace asmopt
