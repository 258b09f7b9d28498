// A launch may start a wave with some lanes off, and no mask shows which. Those lanes hold nothing unless an
// instruction that ignores `exec` puts a value there, as v_writelane does with a spilled scalar. A move does
// not copy such a value, and a plain write does not end its life.
#pragma once

#include <span>

#include "analysis/flow/liveness.h"

namespace asmopt {

/// The vector registers in which a kernel may keep something in a lane that its wave started without.
RegisterSet findLaneStores(std::span<const Instruction> kernel);

bool holdsAnyOf(const RegisterSet& set, RegRange regs);
bool readsAnyOf(const Instruction& item, const RegisterSet& set);

}  // namespace asmopt
