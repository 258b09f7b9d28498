// How the waves of each kernel may pass data to each other: through barriers, or through flags.
#pragma once

#include <vector>

#include "verify/validate/memory/accesses.h"

namespace asmopt::validator {

struct KernelFacts {
  bool hasWait = false;
  bool usesLds = false;
  /// Otherwise an LDS access may pass a fill, and `checkPromises` objects if the original finishes it first.
  bool accessesKeepBehindFills = false;

  /// A barrier may release another wave's store, so loads that are finished before it must stay so.
  bool barrierReachesStore = false;
  /// The flag accesses of the address spaces in which the kernel both writes and reads one.
  Accesses flags;
  /// The accesses that conflict with one before a flag write, and with one after a flag read.
  Accesses acquired;
  Accesses released;
};

/// By `Block::function`.
std::vector<KernelFacts> findKernelFacts(const Outline& outline);

}  // namespace asmopt::validator
