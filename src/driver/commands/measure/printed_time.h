// Finds the time in what a benchmark prints.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace asmopt {

struct CommandTime {
  std::optional<double> time;  // in milliseconds, if it came with a unit
  std::string trouble;         // why there is none
};

CommandTime readPrintedTime(std::string_view output);

}  // namespace asmopt
