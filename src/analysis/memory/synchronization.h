// Proves that an access is no flag, and that a barrier orders no global load.
//
// Any load could read a flag, whatever its width, unless all that it feeds is matrix instructions. It
// takes a write at the same time to be one. If all waves meet at the same barriers, two accesses are at the
// same time only if no barrier lies between them, and a load may cross a barrier that has no store or acquire
// on the side that it goes to. If waves may miss each other's barriers, as loaders, late groups and early
// leavers do, everything in the kernel is at the same time. Nothing is proved of a kernel whose code is not
// all in sight.
#pragma once

#include <span>

#include "ir/program.h"

namespace asmopt {

/// Adds `OnlyData`, `LoadsMayRise` and `LoadsMaySink` to `facts`, which is by position.
void findSynchronizationFacts(const Program& program, std::span<Facts> facts);

/// Whether all waves of the workgroup, and no others, take part in it.
bool isWorkgroupBarrier(const Instruction& item);

}  // namespace asmopt
