#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/program.h"
#include "ir/source.h"

namespace asmopt {

/// The address of each item, then of the end. The high bits number a stretch of code whose sizes are all
/// known; each section has its own, and a new one starts after an item of unknown size.
std::vector<uint64_t> layOut(const Source& source, std::span<const Instruction> items);

constexpr unsigned kStretchShift = 40;

/// Whether the distance between two addresses is known.
constexpr bool sameStretch(uint64_t left, uint64_t right) {
  return left >> kStretchShift == right >> kStretchShift;
}

bool isAlignment(const Program& program, const Instruction& item);

}  // namespace asmopt
