// Instructions written as `.long` words.
#pragma once

#include <string>
#include <string_view>

#include "parsers/draft.h"

namespace asmopt {

/// How many words the instruction at the front takes, by its encoding's format alone. This keeps the words
/// after one that the decoder refuses from being read as instructions.
size_t wordsInInstruction(std::u32string_view words, Target target);

/// Whether the word starts the prefix that carries the scales of the matrix instruction after it.
bool isScalePrefix(uint32_t word, Target target);

/// Whether the word may start a branch, a call, or an instruction that reads or sets the program counter.
bool mayUseProgramCounter(uint32_t word, Target target);

/// Makes an item of each instruction in `Source::words`, and returns the text of each by statement, as an
/// index into `Source::decoded`. `llvmMc` is `ParseOptions::llvmMc`.
std::vector<std::pair<uint32_t, uint32_t>> decodeWords(Draft& draft, const std::string& llvmMc);

}  // namespace asmopt
