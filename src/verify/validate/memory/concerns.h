// What each instruction asks of the memory operations before it.
#pragma once

#include "verify/validate/memory/kernel_facts.h"

namespace asmopt::validator {

/// Whether nothing may cross it, wherever it stands.
bool isFenceByKind(const Instruction& item);

/// The accesses that must stay ahead of one with `own`.
Concern orderConcernOf(Accesses own, const KernelFacts& facts);

/// An acquire holds back the data that follows it, a release the data before it, and flags each other.
Concern flagOrderConcernOf(Accesses own, const KernelFacts& facts);

/// The operations whose completion an instruction may rely on.
Concern promiseConcernOf(const Instruction& item, const Block& block, const KernelFacts& facts,
                         Target target);

}  // namespace asmopt::validator
