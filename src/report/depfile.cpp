// make and ninja share the spellings of space, `#`, `:` and `$`, and a target and a prerequisite differ for
// make. Where no spelling suits both programs, make's is used: ninja then misses the file and runs the step
// every time, while make would stop, or keep a stale output.
#include "report/depfile.h"

#include <fmt/core.h>

#include "support/location.h"

namespace asmopt {
namespace {

/// A backslash does not keep make from taking `=` for an assignment; coming out of a function does.
constexpr std::string_view kHiddenEquals = "$(strip =)";

/// What make would take as one operator with a `=` after it, or as a quote for it.
bool bindsToEquals(char before) { return std::string_view("+?!:\\").find(before) != std::string_view::npos; }

std::string quote(std::string_view path, bool isTarget) {
  if (path.find_first_of("\r\n") != std::string_view::npos || path.ends_with('\\'))
    throw InputError(
        fmt::format("a dependency file cannot name '{}', since it would end or join lines", path));
  const std::string_view special = isTarget ? " \t#:%" : " \t#:|";
  std::string text;
  size_t backslashes = 0;  // directly before this character; they too must be quoted if it is
  for (const char c : path) {
    if (c == ';')  // make looks for it twice, and takes off one layer of quotes each time
      text.append(3 * backslashes + 3, '\\');
    else if (special.find(c) != std::string_view::npos)
      text.append(backslashes + 1, '\\');
    if (c == '=' && (isTarget || text.empty() || bindsToEquals(text.back())))
      text += kHiddenEquals;
    else
      text.append(c == '$' ? 2 : 1, c);
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace

std::string quoteTarget(std::string_view path) { return quote(path, true); }

std::string dependencyRule(std::string_view target, std::span<const std::string> prerequisites,
                           size_t sources) {
  std::string rule = fmt::format("{}:", target);
  // Only in the first prerequisite does `=` make an assignment, and ninja needs it plain.
  if (!prerequisites.empty() && prerequisites.front().find('=') != std::string::npos) rule += " /dev/null";
  for (const std::string& file : prerequisites) rule += " \\\n  " + quote(file, false);
  rule += '\n';
  for (const std::string& file : prerequisites.subspan(sources)) rule += quoteTarget(file) + ":\n";
  return rule;
}

}  // namespace asmopt
