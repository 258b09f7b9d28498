// What the bits of an instruction show without a decoder.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/chip.h"

namespace asmopt {

/// The words of one instruction.
using Words = std::u32string;

/// How many words the instruction at the front takes, by its encoding's format alone. This keeps the words
/// after one that the decoder refuses from being read as instructions.
size_t wordsInInstruction(std::u32string_view words, Target target);

/// Whether the word starts the prefix that carries the scales of the matrix instruction after it.
bool isScalePrefix(uint32_t word, Target target);

/// Whether the word may start a branch, a call, or an instruction that reads or sets the program counter.
bool mayUseProgramCounter(uint32_t word, Target target);

/// The same instruction, and the one after a scale prefix, with LLVM 22's values in their unused fields.
Words withLlvmFillers(Words words, Target target);

/// Whether the word starts a vector instruction that may name halves of registers.
bool mayNameHalves(uint32_t word, Target target);

/// On gfx1250, assemblers differ in what they put in the field of a source that an instruction does not have.
/// Returns the other ways to write the words, if the instruction has two sources or is `v_nop`.
std::vector<Words> withOtherFillers(Words words, Target target);

/// LLVM 22 decodes an FP4 or FP6 source of an MFMA as eight registers and then narrows it, so it refuses one
/// that ends a register file. Returns the instruction with such sources moved down.
Words withLoweredSources(Words words, Target target);

/// Turns the decoder's text for `withLoweredSources(words)` into its text for `words`. Empties it if a source
/// then runs past the file.
void restoreSources(std::string& text, const Words& words, Target target);

/// The same instruction with one fixed number in place of any that may be a distance in the code.
Words withMarkedDistance(Words words, Target target);

/// Turns the decoder's text for `withMarkedDistance(words)` into its text for `words`.
void restoreDistance(std::string& text, const Words& words, Target target);

}  // namespace asmopt
