// The instruction table.
#pragma once

#include <string_view>

#include "isa/chip.h"

namespace asmopt {

struct OpcodeInfo;

/// The first form of a lower-case mnemonic or alias on a chip, or null. An encoding suffix is ignored.
const OpcodeInfo* findOpcode(Chip chip, std::string_view mnemonic);

/// The mnemonic as LLVM prints it, without an encoding suffix.
std::string_view mnemonicOf(const OpcodeInfo& opcode);

}  // namespace asmopt
