#pragma once

#include <string>
#include <vector>

#include "driver/job.h"
#include "driver/options/options.h"

namespace asmopt::test {

/// Runs the whole tool, validator included, on text.
inline JobResult runTool(const std::string& text, std::vector<std::string> arguments) {
  arguments.emplace_back("test.s");
  return runJob(Plan(parseCommandLine(arguments)), "test.s", text);
}

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (; times > 0; --times) all += text;
  return all;
}

}  // namespace asmopt::test
