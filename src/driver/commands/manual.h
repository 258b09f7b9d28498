// Text about the tool itself, all made from the option table, the pass registry and the rule catalogue.
#pragma once

#include <string>

#include "driver/options/options.h"

namespace asmopt {

/// What --help, --explain, --manual and their like print. Throws InputError for an unknown rule.
std::string answerQuery(const Options& options);

}  // namespace asmopt
