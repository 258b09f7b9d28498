// The user's regular expressions.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace asmopt {

/// A regular expression from the user, in RE2's syntax.
class Pattern {
 public:
  /// Throws InputError, which names the option.
  Pattern(const std::string& text, std::string_view option);

  [[nodiscard]] bool matchesAll(std::string_view text) const;
  [[nodiscard]] bool occursIn(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace asmopt
