// Physical lines. As for LLVM, a line ends in LF, in CR LF, or in a lone CR.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace asmopt {

constexpr bool isLineBreak(char c) { return c == '\n' || c == '\r'; }

/// The first line, with its ending.
inline std::string_view firstLine(std::string_view text) {
  // Searching a window at a time keeps a file with only one kind of ending linear.
  constexpr size_t kWindow = 256;
  for (size_t start = 0; start < text.size(); start += kWindow) {
    const std::string_view window = text.substr(start, kWindow);
    const size_t feed = window.find('\n');
    const size_t found = std::min(feed, window.substr(0, feed).find('\r'));
    if (found == std::string_view::npos) continue;
    // A file that was converted to CR LF twice has CR CR LF.
    const std::string_view ending = text.substr(start + found, 3);
    return text.substr(0, start + found + (ending.starts_with("\r\n") ? 2 : ending == "\r\r\n" ? 3 : 1));
  }
  return text;
}

constexpr std::string_view withoutLineEnding(std::string_view text) {
  while (!text.empty() && isLineBreak(text.back())) text.remove_suffix(1);
  return text;
}

inline uint32_t countLineEndings(std::string_view text) {
  uint32_t count = 0;
  while (!text.empty()) {
    const std::string_view line = firstLine(text);
    count += isLineBreak(line.back()) ? 1 : 0;
    text.remove_prefix(line.size());
  }
  return count;
}

}  // namespace asmopt
