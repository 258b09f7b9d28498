// Where `exec` is whole. Code narrows it for a branch, keeps the old mask in scalar registers, and puts that
// back; so this follows which registers hold the mask that the kernel started with, or all ones.
#pragma once

#include <vector>

#include "ir/program.h"

namespace asmopt {

constexpr RegRange kExec{reg::kExecLo, 2};

/// Whether `exec` after an instruction that writes it has no lane that it lacked before.
bool onlyNarrowsExec(const Instruction& item);

/// By position: whether `exec` before the item has every lane that its function ever enables.
const std::vector<bool>& wholeExecOf(const Program& program);

/// Where it is whole, it is either this or the mask that the kernel started with.
bool execIsAllOnes(const Program& program, uint32_t position);

}  // namespace asmopt
