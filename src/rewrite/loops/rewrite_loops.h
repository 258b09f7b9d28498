// What the passes that reassign registers and pipeline loops share. Each innermost loop is lifted into a
// graph of values, simplified, scheduled over two trips, given new registers, and put back with a prologue
// and an epilogue if that earns its place. Each pass grants one freedom. Those that stand together in a
// pipeline share one search, since what one gains often shows only with another.
#pragma once

#include <array>

#include "rewrite/pass.h"

namespace asmopt {

inline constexpr std::array kLoopOptions{
    PassOption{"budget", 400, 1, 1'000'000,
               "thousands of operations that the search may schedule for a kernel's hottest loop"},
    PassOption{"margin", 30, 1, 1000, "the gain a loop needs to change, in tenths of a percent"},
};

/// Uses `context.freedoms`.
bool rewriteLoops(Editor& editor, const PassOptions& options, PassContext& context);

/// The pass that grants a freedom.
constexpr Pass loopPass(std::string_view name, std::string_view summary, Freedom freedom) {
  return {.name = name,
          .summary = summary,
          .options = kLoopOptions,
          .run = rewriteLoops,
          .repeatsPipeline = true,
          .changesOperands = true,
          .freedoms = {freedom}};
}

}  // namespace asmopt
