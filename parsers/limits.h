// What the parser refuses, so that no input takes more than seconds or gigabytes. docs/limits.md lists them.
#pragma once

#include <cstddef>

namespace asmopt::limits {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr size_t kScale = 1000;  // lets the fuzzer reach each limit in milliseconds
#else
constexpr size_t kScale = 1;
#endif

constexpr size_t kTextBytes = (size_t{256} << 20) / kScale;  // files and all that expands from them
constexpr size_t kStatements = 6'000'000 / kScale;
constexpr size_t kItems = 1'500'000 / kScale;         // instructions, words and labels
constexpr size_t kSymbolValues = 4'000'000 / kScale;  // names, and values given to them
constexpr size_t kSymbolUses = 8'000'000 / kScale;
constexpr size_t kNesting = 100;  // macro calls, repeats, includes and conditionals inside one another
constexpr size_t kMacroParameters = 256;
constexpr size_t kExpressionDepth = 200;
constexpr size_t kDeferredSteps =
    50'000'000 / kScale;  // spent on symbols that were used before they had a value

}  // namespace asmopt::limits
