// Each line is reduced to a key, and GNU diff pairs the keys. Its search is bounded, unlike that of the dtl
// library, so unrelated texts do not take quadratic time.
#include "driver/commands/expect/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <vector>

#include "driver/options/words.h"
#include "report/plain_text.h"
#include "support/location.h"
#include "support/programs.h"

namespace asmopt {
namespace {

constexpr size_t kContextLines = 3;
constexpr int kIgnored = -1;

bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '$';
}

/// The line without comments, and without spaces but for one between two words.
std::string codeOf(std::string_view line, bool& inBlockComment) {
  std::string code;
  bool spaced = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const std::string_view rest = line.substr(i);
    if (rest.starts_with(inBlockComment ? "*/" : "/*")) {
      inBlockComment = !inBlockComment;
      spaced = true;
      ++i;
    } else if (inBlockComment || std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      spaced = true;
    } else if (rest[0] == ';' || rest.starts_with("//") || (rest[0] == '#' && code.empty())) {
      break;
    } else {
      if (spaced && !code.empty() && isWordCharacter(code.back()) && isWordCharacter(rest[0])) code += ' ';
      spaced = false;
      size_t last = 0;
      if (rest[0] == '"')
        for (last = 1; last < rest.size() && rest[last] != '"';) last += rest[last] == '\\' ? 2 : 1;
      else if (rest.size() > 2 && rest[0] == '\'' && rest[2] == '\'')
        last = 2;
      code += rest.substr(0, last + 1);
      i += last;
    }
  }
  return code;
}

struct Lines {
  std::vector<std::string_view> text;  // each with its line ending
  std::vector<int> keys;               // equal for lines that agree, or kIgnored
  std::vector<int> countedKeys;        // the same without the ignored lines
};

Lines readLines(std::string_view text, bool exact, std::span<const Pattern> ignored,
                std::unordered_map<std::string, int>& keyOf) {
  Lines lines;
  bool inBlockComment = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    std::string_view bare = line.substr(0, line.find_last_not_of("\r\n") + 1);
    if (lines.text.empty() && bare.starts_with("\xef\xbb\xbf")) bare.remove_prefix(3);
    const std::string key = exact ? std::string(line) : codeOf(bare, inBlockComment);
    const bool counts =
        !key.empty() && std::ranges::none_of(ignored, [&](const Pattern& p) { return p.occursIn(bare); });
    lines.text.push_back(line);
    lines.keys.push_back(counts ? keyOf.try_emplace(key, keyOf.size()).first->second : kIgnored);
    if (counts) lines.countedKeys.push_back(lines.keys.back());
  }
  return lines;
}

/// One mark for each key: ' ' if both texts have it, '-' if only the old one does, and '+' if only the new.
std::string editScript(const Lines& before, const Lines& after) {
  constexpr int kFilesDiffer = 1;
  const ScratchFolder folder;
  const auto fileOfKeys = [&](const std::string& name, const Lines& lines) {
    std::string text;
    for (const int key : lines.countedKeys) text += fmt::format("{}\n", key);
    return folder.write(name, text);
  };
  ProgramRun ran = runProgram({"diff", "--unchanged-line-format= ", "--old-line-format=-",
                               "--new-line-format=+", fileOfKeys("old", before), fileOfKeys("new", after)});
  if (ran.status != kFilesDiffer || ran.out.empty())
    throw InputError(
        fmt::format("the result differs, but GNU diff on PATH cannot show how (status {})", ran.status));
  return std::move(ran.out);
}

struct Row {
  char mark;
  size_t oldLine;  // from 0
  size_t newLine;
};

/// Ignored lines of the old text are context and those of the new text are left out, so `patch` takes it.
std::vector<Row> alignLines(const Lines& before, const Lines& after) {
  std::vector<Row> rows;
  size_t oldLine = 0;
  size_t newLine = 0;
  const auto passIgnored = [&] {
    for (; oldLine < before.keys.size() && before.keys[oldLine] == kIgnored; ++oldLine)
      rows.push_back({' ', oldLine, newLine});
    while (newLine < after.keys.size() && after.keys[newLine] == kIgnored) ++newLine;
  };
  for (const char mark : editScript(before, after)) {
    passIgnored();
    rows.push_back({mark, oldLine, newLine});
    oldLine += mark != '+' ? 1 : 0;
    newLine += mark != '-' ? 1 : 0;
  }
  passIgnored();
  return rows;
}

std::string formatHunk(std::span<const Row> rows, const Lines& before, const Lines& after) {
  const auto range = [&](size_t first, char absent) {
    const size_t count = rows.size() - std::ranges::count(rows, absent, &Row::mark);
    return fmt::format("{},{}", count == 0 ? first : first + 1, count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range(rows[0].oldLine, '+'), range(rows[0].newLine, '-'));
  for (const Row& row : rows) {
    text += row.mark;
    text += row.mark == '+' ? after.text[row.newLine] : before.text[row.oldLine];
    if (!text.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
  return text;
}

}  // namespace

std::string unifiedDiff(const DiffSide& expected, const DiffSide& actual, bool exact,
                        std::span<const Pattern> ignored) {
  std::unordered_map<std::string, int> keyOf;
  const Lines before = readLines(expected.text, exact, ignored, keyOf);
  const Lines after = readLines(actual.text, exact, ignored, keyOf);
  if (before.countedKeys == after.countedKeys) return "";

  const std::vector<Row> rows = alignLines(before, after);
  std::string text = fmt::format("--- {}\n+++ {}\n", expected.name, actual.name);
  for (size_t first = 0; first < rows.size(); ++first) {
    if (rows[first].mark == ' ') continue;
    size_t last = first;
    for (size_t i = first; i < rows.size() && i <= last + 2 * kContextLines + 1; ++i)
      if (rows[i].mark != ' ') last = i;
    const size_t begin = first - std::min(first, kContextLines);
    const size_t end = std::min(rows.size(), last + kContextLines + 1);
    text += formatHunk(std::span(rows).subspan(begin, end - begin), before, after);
    first = last;
  }
  return text;
}

std::string colourDiff(std::string_view diff) {
  std::string text;
  for (std::string_view line : splitWords(diff, '\n')) {
    if (line.empty()) continue;
    const int colour = line[0] == '-' ? 31 : line[0] == '+' ? 32 : line[0] == '@' ? 36 : 0;
    if (line.ends_with('\r')) line.remove_suffix(1);
    text += fmt::format("\x1b[{}m{}\x1b[0m\n", colour, printable(line));
  }
  return text;
}

}  // namespace asmopt
