// Scratch memory at a constant address, which is where compilers spill registers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir/instruction.h"

namespace asmopt {

/// The first word that the instruction loads or stores, if it moves whole words at a constant address.
std::optional<uint16_t> spillSlotOf(const Instruction& item);

/// Whether this code reaches scratch, and only so. Each slot then holds a value just as a register does.
bool usesOnlySpillSlots(std::span<const Instruction> code);

/// Whether it may touch scratch in another way than through such slots.
bool reachesScratchOtherwise(std::span<const Instruction> code);

}  // namespace asmopt
