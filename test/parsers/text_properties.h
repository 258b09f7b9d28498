// What must hold of any text at all. The fuzzer searches for a text that breaks it; the tests replay its
// finds.
#pragma once

#include <string>

#include "ir/source.h"
#include "parsers/parser.h"
#include "print/assembly.h"
#include "test/parsers/rearrange.h"

namespace asmopt::test {

/// Says which property fails, or nothing. A text that mentions gfx1250 is read for that chip.
inline std::string brokenProperty(const std::string& text) {
  const Chip chip = text.find("gfx1250") == std::string::npos ? Chip::Gfx950 : Chip::Gfx1250;
  const auto parse = [&](const std::string& input) {
    return parseProgram(input, "fuzz.s", {.target = Target{chip}, .llvmMc = "none"});
  };
  Program program;
  try {
    program = parse(text);
  } catch (const InputError&) {
    return "";
  }
  const Source& source = *program.source;
  std::string joined;
  for (uint32_t index = 0; index < source.statements.size(); ++index)
    if (source.textScopeOf(index) == 0) joined += source.statements[index].text();
  if (joined != source.files.front().text || printAssembly(program, {}) != text)
    return "the text is not kept";
  for (const SkippedCode& skipped : program.skipped)
    if (locate(program, skipped.statement).empty()) return "skipped code has no place";

  std::string printed;
  const auto compare = [&](const std::string& what) -> std::string {
    try {
      const std::string difference = firstDifference(program, parse(printed));
      return difference.empty() ? "" : what + ": " + difference + "\n" + printed;
    } catch (const InputError& error) {
      const std::string cause = error.what();
      return cause.find("more than") != std::string::npos ? ""
                                                          : what + " is refused: " + cause + "\n" + printed;
    }
  };
  printed = printAssembly(program, {.expand = true});
  if (std::string fault = compare("the flat text"); !fault.empty()) return fault;
  rearrange(program, static_cast<unsigned>(text.size()), 0.3);
  try {
    printed = printAssembly(program, {});
  } catch (const InputError&) {
    return "";  // a distance no longer fits
  }
  return compare("the rearranged text");
}

}  // namespace asmopt::test
