// What each instruction asks of the memory operations before it. Both ways to validate apply these rules.
#pragma once

#include "verify/validate/kernel_facts.h"

namespace asmopt::validator {

bool isFence(const Instruction& item);

struct OrderRules {
  /// Otherwise an LDS access may pass a fill, and `checkPromises` objects if the original finishes it first.
  bool accessesKeepBehindFills = false;
};

/// The accesses that must stay ahead of one with `own`.
Concern orderConcernOf(Accesses own, OrderRules rules);

/// An acquire holds back the data that follows it, a release the data before it, and flags each other.
Concern flagOrderConcernOf(Accesses own, const KernelFacts& facts);

/// The operations whose completion an instruction may rely on.
Concern promiseConcernOf(const Instruction& item, const Block& block, const KernelFacts& facts,
                         Target target);

}  // namespace asmopt::validator
