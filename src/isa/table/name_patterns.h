#pragma once

#include <algorithm>
#include <string_view>

namespace asmopt {

/// `*` stands for any text.
constexpr bool matchesPattern(std::string_view pattern, std::string_view name) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  for (pattern.remove_prefix(star + 1); (star = pattern.find('*')) != std::string_view::npos;) {
    const size_t at = name.find(pattern.substr(0, star));
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

/// `patterns` are joined by spaces. Those that start with `!` come last, and exclude.
constexpr bool matches(std::string_view patterns, std::string_view name) {
  bool found = false;
  while (!patterns.empty()) {
    const std::string_view pattern = patterns.substr(0, patterns.find(' '));
    patterns.remove_prefix(std::min(patterns.size(), pattern.size() + 1));
    if (pattern[0] != '!') {
      found = found || matchesPattern(pattern, name);
    } else if (!found || matchesPattern(pattern.substr(1), name)) {
      return false;
    }
  }
  return found;
}

}  // namespace asmopt
