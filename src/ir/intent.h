// What an author asks for beyond the hardware's rules: padding that is plainly meant, and LLVM's
// scheduling barriers. The passes keep both, and the validator checks that they did.
#pragma once

#include <span>
#include <vector>

#include "ir/program.h"

namespace asmopt {

/// The note of an unexplained nop that a new order has given a use. A later run reads it, and keeps the nop
/// too.
inline constexpr std::string_view kKeptNopNote = "kept: no rule explained it as first written";

/// By position: whether the item is a filler that stays where it is, because no rule could rebuild it.
/// Those are the fillers of inline assembly, unexplained nops, those beside an instruction that changes the
/// wave's state, and the waits of a kernel whose counts depend on s_setvskip.
std::vector<bool> findDeliberatePadding(std::span<const Instruction> items);

/// A VALU instruction directly before each MFMA is the reported cure for an erratum that corrupts packed f32
/// in other waves (llvm-project issue 206825). Where a kernel has a v_nop in that place, which no rule of its
/// chip asks for, this glues each MFMA to the VALU instruction before it.
void glueMatrixToValu(Program& program);

/// Whether an `allow=` annotation on the item names the rule.
bool allows(const Program& program, const Instruction* item, std::string_view rule);

/// A `sched_barrier` that some kinds of instruction may cross.
inline bool isPartialBarrier(const Instruction& item) {
  return item.kind == ItemKind::Boundary && item.imm != 0;
}

/// Whether the mask of a `sched_barrier` lets the instruction cross it.
bool mayCross(const Instruction& instruction, const Instruction& barrier);

}  // namespace asmopt
