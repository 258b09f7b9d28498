// Takes an instruction that does two things apart, and finds the words that one only copies.
#pragma once

#include <vector>

#include "ir/editor.h"
#include "rewrite/loops/loop_body.h"

namespace asmopt::loops {

struct WordCopy {
  Place to;
  Place from;
};

/// Empty unless the instruction does nothing but copy between registers that can be reassigned.
std::vector<WordCopy> copiesOf(const Instruction& item);

/// The same for a spill or a reload.
std::vector<WordCopy> spillCopiesOf(const Instruction& item);

/// The two instructions of a dual-issue pair. Empty if it is none, or if one has no form of its own.
std::vector<Instruction> splitPair(Editor& editor, const Instruction& item);

/// The two halves of a packed f32 instruction. Both read before either writes. Empty if it cannot be split.
std::vector<Instruction> splitPacked(Editor& editor, const Instruction& item);

/// An instruction that is all of an inline assembly block may move and get other registers, but stays itself.
bool isInlineAssembly(const Program& program, const Instruction& item);

/// Whether the loop rewriter may give the values of this place to another.
bool isAssignable(Place place, Target target);

}  // namespace asmopt::loops
