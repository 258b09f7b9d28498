// Turns footprints into the proofs that the optimizer uses: accesses are in one class if their bytes overlap,
// directly or through others. An access whose address is not known has class 0, and may overlap any.
#pragma once

#include <span>

#include "analysis/memory/kernel_trace.h"

namespace asmopt {

/// Fills in `classes`, which is by item id.
void classifyAccesses(const Program& program, const KernelTrace& trace, std::span<LdsClass> classes);

}  // namespace asmopt
