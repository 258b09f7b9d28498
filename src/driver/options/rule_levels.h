// The options that turn rules off, or make their findings warnings or errors.
#pragma once

#include <string_view>

#include "analysis/hardware/policy.h"

namespace asmopt {

/// Sets the level of each rule that one of the ids or globs between commas matches, in any case.
/// Throws InputError, which names `option`, for one that matches no rule.
void setRuleLevels(std::string_view patterns, RuleLevel level, std::string_view option, Policy& policy);

}  // namespace asmopt
