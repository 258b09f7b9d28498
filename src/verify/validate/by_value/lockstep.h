// Validation by value. Both programs run on terms from one conditional branch to the next, and must test the
// same thing there. The original goes first and lists its effects; the result must then take them from that
// list, with the same operands, in an order that memory allows. What it has not taken yet is its backlog,
// which is how a pipelined loop lags. Where paths meet, the states are generalized until one covers all that
// arrive, so the result holds for every path and every number of trips.
#pragma once

#include <vector>

#include "analysis/hardware/policy.h"
#include "verify/validate/kernel_facts.h"
#include "verify/validate/pairing.h"

namespace asmopt::validator {

/// The way of both programs from one decision to the next.
struct Stretch {
  struct Effect {
    const Instruction* item = nullptr;  // of the original
    uint32_t pass = 0;                  // effects with one number are of one pass through one block
  };
  struct Step {
    const Instruction* item = nullptr;
    uint32_t effect = kNone;  // kNone for a wait, and for what only counts in a queue
  };

  std::vector<Effect> effects;  // the backlog at its start, then the new ones
  std::vector<Step> before;
  std::vector<Step> after;
  std::vector<uint32_t> backlog;  // at its end
  std::vector<uint32_t> next;     // stretches
  bool runsOn = false;            // off the end of the code
};

void compareKernels(Pairing& pairing);

/// What the original finishes before an effect that depends on it, the result finishes too. The first stretch
/// is the kernel's entry.
void checkPromisesAlong(Pairing& pairing, std::span<const Stretch> stretches, const KernelFacts& facts);

/// The descriptors and metadata cover the registers of all code that each kernel can reach, and every launch
/// that the original allows still starts.
void checkRegisterCounts(Pairing& pairing);

/// The result's operands meet the constraints of their instructions, as far as the original's do.
void checkOperandLimits(Pairing& pairing);

/// Apart from those counts, they are the same.
void checkSettings(Pairing& pairing, bool keepsOccupancy);

/// The result has no gap, stale hint or malformed clause but those of the original.
void checkPaddingAlone(Pairing& pairing, const Policy& policy);

}  // namespace asmopt::validator
