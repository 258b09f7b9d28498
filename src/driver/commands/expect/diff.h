// Comparing two assembly texts, for --expect.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "driver/options/pattern.h"

namespace asmopt {

struct DiffSide {
  std::string_view name;
  std::string_view text;
};

/// A unified diff of two assembly texts; empty if they agree. Lines in which one of `ignored` occurs do not
/// count, nor do comments, spacing and blank lines unless `exact` is set. Throws InputError if they differ
/// and GNU diff does not run.
std::string unifiedDiff(const DiffSide& expected, const DiffSide& actual, bool exact,
                        std::span<const Pattern> ignored);

/// The diff with terminal colours, and with control characters made visible.
std::string colourDiff(std::string_view diff);

}  // namespace asmopt
