// What the parser refuses, so that no input takes more than seconds or gigabytes. docs/input.md lists them.
#pragma once

#include <cstddef>

namespace asmopt::limits {

constexpr size_t kTextBytes = size_t{256} << 20;  // files and all that expands from them
constexpr size_t kStatements = 6'000'000;
constexpr size_t kItems = 1'500'000;         // instructions, words and labels
constexpr size_t kSymbolValues = 4'000'000;  // names, and values given to them
constexpr size_t kSymbolUses = 8'000'000;
constexpr size_t kNesting = 100;  // macro calls, repeats, includes and conditionals inside one another
constexpr size_t kMacroParameters = 256;
constexpr size_t kExpressionDepth = 200;
constexpr size_t kDeferredSteps = 50'000'000;  // spent on symbols that were used before they had a value

}  // namespace asmopt::limits
