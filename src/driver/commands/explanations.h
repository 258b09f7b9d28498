// The ids that findings carry besides those of the rule catalogue: the validator's, and those of remarks.
#pragma once

#include <span>
#include <string_view>

namespace asmopt {

struct ExplainedId {
  std::string_view id;
  std::string_view origin;  // what prints it, and where the manual has more
  std::string_view summary;
};

std::span<const ExplainedId> explainedIds();

}  // namespace asmopt
