// Matches the user's ids and globs against the rule catalogue.
#include "driver/options/rule_levels.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include "driver/options/words.h"
#include "isa/rules/rules.h"
#include "support/location.h"

namespace asmopt {

void setRuleLevels(std::string_view patterns, RuleLevel level, std::string_view option, Policy& policy) {
  for (const std::string_view word : splitWords(patterns, ',')) {
    const std::string pattern(word);
    bool matched = false;
    for (const Rule& rule : allRules()) {
      if (::fnmatch(pattern.c_str(), std::string(rule.id).c_str(), FNM_CASEFOLD) != 0) continue;
      policy.ruleLevels[rule.id] = level;
      matched = true;
    }
    if (matched) continue;
    const std::string hint = suggestion(pattern, allRules(), &Rule::id);
    throw InputError(fmt::format("no rule matches '{}' in {}{}", pattern, option,
                                 hint.empty() ? "; see --list-rules" : hint));
  }
}

}  // namespace asmopt
