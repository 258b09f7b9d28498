// Parsing and printing in one call each, for tests.
#pragma once

#include <string>
#include <string_view>

#include "parsers/parser.h"
#include "print/assembly.h"

namespace asmopt::test {

/// `mcpu` is a target id such as `gfx942` or `gfx90a:xnack-`.
inline Program parseText(std::string_view text, std::string_view mcpu = "gfx942") {
  return parseProgram(std::string(text), "test.s", {.target = parseTargetId(mcpu)});
}

inline std::string printText(const Program& program, Annotate annotate = Annotate::None) {
  return printAssembly(program, {.annotate = annotate});
}

}  // namespace asmopt::test
