// A result keeps its `.include` lines and symbols, so equal texts can stand for different code. An expected
// file for such a result therefore ends in a record of the resolved code, which is compared as well. The
// record is made of comments, so the file still assembles. Without one, only the text can be compared.
#include "driver/commands/expect/expected.h"

#include <fmt/core.h>

#include "driver/commands/expect/diff.h"
#include "driver/options/words.h"
#include "support/file_io.h"

namespace asmopt {
namespace {

/// Starts each line of the record. With the line break in front, the text before it need not end in one.
constexpr std::string_view kRecordMark = "\n// [expected code] ";

struct ExpectedFile {
  std::string text;
  std::string code;
};

ExpectedFile splitRecord(std::string_view file) {
  ExpectedFile parts;
  for (size_t mark = 0; (mark = file.find(kRecordMark)) != std::string_view::npos;) {
    parts.text += file.substr(0, mark);
    file.remove_prefix(mark + kRecordMark.size());
    const std::string_view line = file.substr(0, file.find('\n'));
    parts.code.append(line).push_back('\n');
    file.remove_prefix(line.size());
    if (!file.starts_with(kRecordMark) && !file.empty()) file.remove_prefix(1);
  }
  parts.text += file;
  return parts;
}

std::string withRecord(std::string text, std::string_view code) {
  for (const std::string_view line : splitWords(code, '\n'))
    if (!line.empty()) text.append(kRecordMark).append(line);
  return code.empty() ? text : text + '\n';
}

}  // namespace

Comparison compareWithExpected(const Plan& plan, const std::string& path, const ResultToCompare& result) {
  const bool updates = plan.options.updateExpected;
  // The input may itself be an expected file.
  const std::string text = splitRecord(result.text).text;
  const auto update = [&] {
    return Comparison{.remark = "updated " + path,
                      .newText = result.needsRecord ? withRecord(text, result.code()) : text};
  };
  if (!fileExists(path)) {
    if (updates) return update();
    throw InputError(fmt::format("there is no expected file '{}'; --update creates it", path));
  }

  const ExpectedFile expected = splitRecord(readWholeFile(path));
  std::string diff = unifiedDiff({path, expected.text}, {result.name + " (result)", text},
                                 plan.options.expectExact, plan.ignoredLines);
  if (diff.empty() && !expected.code.empty())
    diff = unifiedDiff({path + " (recorded code)", expected.code},
                       {result.name + " (resolved code)", result.code()}, false, plan.ignoredLines);
  if (updates && (!diff.empty() || (expected.code.empty() && result.needsRecord))) return update();
  if (!diff.empty())
    return {fmt::format("differs from {} (--update accepts the change)", path), std::move(diff)};
  if (expected.code.empty() && result.readsFromOutside)
    return {fmt::format(
        "matches {} as text only: it has no record of what includes and --defsym give (--update adds one)",
        path)};
  return {"matches " + path};
}

}  // namespace asmopt
