// --expect: comparing a result with the one that was accepted before.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "driver/pipeline/plan.h"

namespace asmopt {

struct ResultToCompare {
  std::string name;
  std::string_view text;
  bool readsFromOutside = false;      // includes or --defsym had a say in its code
  bool needsRecord = false;           // or could have in another run
  std::function<std::string()> code;  // gives its `resolvedCode`
};

struct Comparison {
  std::string remark;                  // for the summary
  std::string diff;                    // empty if the result is accepted
  std::optional<std::string> newText;  // what --update is to write
};

/// Throws InputError if the file cannot be read, or is missing without --update.
Comparison compareWithExpected(const Plan& plan, const std::string& path, const ResultToCompare& result);

}  // namespace asmopt
