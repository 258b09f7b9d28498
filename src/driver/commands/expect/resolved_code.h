// What the assembler would make of a program, as lines that can be compared.
#pragma once

#include <string>

#include "ir/program.h"
#include "parsers/parser.h"

namespace asmopt {

/// Whether includes or --defsym had a say in what the text means.
bool readsFromOutside(const Program& program, const ParseOptions& options);

/// Whether the text asks if a symbol is defined, so that a later --defsym could change it.
bool testsForSymbols(const Program& program);

/// The statements after all expansion, one per line. Throws InputError if an `.incbin` file cannot be read.
std::string resolvedCode(const Program& program, const ParseOptions& options);

}  // namespace asmopt
