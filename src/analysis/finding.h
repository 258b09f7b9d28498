#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/location.h"

namespace asmopt {

enum class Severity : uint8_t { Error, Warning, Remark };

struct RelatedPlace {
  LocationChain where;
  std::string message;
};

/// Something to tell the user about a place in the input. It holds no pointer into the program.
struct Finding {
  Severity severity = Severity::Error;
  std::string rule;  // a rule id; `not-analysed` for skipped code
  LocationChain where;
  std::string message;
  std::string fix;                  // may be empty
  std::vector<RelatedPlace> cause;  // the instruction behind it
  std::vector<RelatedPlace> path;   // the branches that lead from the cause to it
  std::vector<RelatedPlace> also;   // further places with the same cause
  std::string kernel;
  /// Instructions between the cause and this place, on the path shown. The fewer, the likelier the harm.
  std::optional<uint32_t> distance;
  /// Identifies the finding by its rule, kernel and code, with no line numbers. It need not be unique.
  std::string fingerprint;
  bool isGap = true;  // the passes that insert waits and nops can close it
};

}  // namespace asmopt
