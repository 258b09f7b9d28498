// Dependency files, for make and ninja.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace asmopt {

/// A file name as the target of a rule. Throws InputError for a name that no rule can hold.
std::string quoteTarget(std::string_view path);

/// `target` is written as given. The first `sources` prerequisites must exist; each of the rest gets an empty
/// rule, so that make survives its removal. Throws InputError for a name that no rule can hold.
std::string dependencyRule(std::string_view target, std::span<const std::string> prerequisites,
                           size_t sources);

}  // namespace asmopt
