// The validator's checks. Each reports through `Pairing::reject`.
#pragma once

#include <span>

#include "analysis/hardware/policy.h"
#include "verify/validate/kernel_facts.h"
#include "verify/validate/pairing.h"
#include "verify/validate/validator.h"

namespace asmopt::validator {

/// Matches the two graphs, and the work in each node. Returns whether everything has a partner.
bool pairInstructions(Pairing& pairing);

/// That the original's `LdsClass`es are true. The other checks rely on them.
void checkLdsClaims(Pairing& pairing);

/// Every instruction reads what the same writer left, and every node leaves the same registers.
void checkValues(Pairing& pairing);

/// Nothing crossed a fence, and memory accesses that may conflict kept their order.
void checkOrder(Pairing& pairing, std::span<const KernelFacts> kernels, const Policy& policy,
                Repairs repairs);

/// What the original finishes before an instruction that depends on it, the result finishes too.
void checkPromises(Pairing& pairing, std::span<const KernelFacts> kernels);

/// Padding that no analysis can rebuild is still there, and glued instructions are still adjacent.
void checkPadding(Pairing& pairing);

/// Code that the parser cannot see into starts with the same VGPR banks.
void checkBanks(Pairing& pairing);

void checkReuseHints(Pairing& pairing);

void checkClauses(Pairing& pairing);

/// The stale reuse hints and the malformed clauses of one program.
std::vector<const Instruction*> findFaultyHints(const Outline& outline);

/// No wait or hazard gap is new or shorter, and none is left that the run was to repair.
void checkGaps(Pairing& pairing, std::span<const KernelFacts> kernels, const Policy& policy, Repairs repairs);

}  // namespace asmopt::validator
