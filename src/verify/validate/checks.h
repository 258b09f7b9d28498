// The validator's checks. Each reports through `Pairing::reject`.
#pragma once

#include <span>

#include "verify/validate/effects.h"
#include "verify/validate/validator.h"

namespace asmopt::validator {

/// Each block has the same work on the same registers. Pairs all of it.
void checkSamePlaces(Pairing& pairing);

/// That the original's `LdsClass`es are true. The other checks rely on them.
void checkLdsClaims(Pairing& pairing);

/// Both programs take the same ways, and have the same effects on the same values in an order that memory
/// allows. Pairs the work that is not paired yet, and returns the ways.
std::vector<Stretch> checkValues(Pairing& pairing, const Rules& rules);

/// What the original finishes before an effect that depends on it, the result finishes too.
void checkPromises(Pairing& pairing, std::span<const Stretch> stretches, const Rules& rules);

/// What partners say beyond their operands is the same, and so is what must stand directly before them.
void checkPartners(Pairing& pairing, bool samePlaces);

/// The result has no stale reuse hint or malformed clause but those of the original.
void checkHints(Pairing& pairing);

/// No wait or hazard gap is new or shorter, and none is left that the run was to repair.
void checkGaps(Pairing& pairing, const Rules& rules, const Policy& policy, Repairs repairs);

/// The descriptors and metadata cover the registers of all code that each kernel can reach, and every launch
/// that the original allows still starts.
void checkRegisterCounts(Pairing& pairing);

/// Apart from those counts, they are the same.
void checkSettings(Pairing& pairing, bool keepsOccupancy);

/// The result's operands meet the constraints of their instructions, as far as the original's do.
void checkOperandLimits(Pairing& pairing);

}  // namespace asmopt::validator
