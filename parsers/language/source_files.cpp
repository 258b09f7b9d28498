#include "parsers/language/source_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "ir/lines.h"
#include "parsers/language/line_scanner.h"
#include "parsers/limits.h"
#include "support/location.h"

namespace asmopt {
namespace {

/// The offset of the first zero byte that is not in a comment, or npos.
size_t findZeroInCode(std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return std::string_view::npos;
  std::string code;
  for (size_t at = byteOrderMarkOf(text).size(); at < text.size();) {
    const ScannedLine line = scanLine(text.substr(at));
    blankComments(line.code(), code);
    if (const size_t zero = code.find('\0'); zero != std::string::npos) return at + line.codeBegin + zero;
    at += line.text.size();
  }
  return std::string_view::npos;
}

}  // namespace

void requireText(std::string_view text, const std::string& fileName) {
  const auto refuse = [&](const std::string& cause) { throw InputError(cause, {{.file = fileName}}); };
  if (text.size() > limits::kTextBytes)
    refuse(fmt::format("the file is over {} MB", limits::kTextBytes >> 20));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    refuse("the file is UTF-16 or UTF-32, which the assembler cannot read; save it as UTF-8");
  if (text.starts_with("\177ELF"))
    refuse("this is an object file where assembly text is needed; `-O0 FILE -o FILE.s` gives its text");
  if (const size_t zero = findZeroInCode(text); zero != std::string_view::npos) {
    const std::string_view before = text.substr(0, zero);
    throw InputError("this is a binary file, not assembly text: it holds a zero byte",
                     {{.file = fileName,
                       .line = static_cast<uint32_t>(std::ranges::count(before, '\n') + 1),
                       .column = static_cast<uint32_t>(zero - before.rfind('\n'))}});
  }
}

std::string_view byteOrderMarkOf(std::string_view text) {
  return text.substr(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view lineEndingOf(std::string_view text) {
  constexpr int kSampledLines = 200;
  std::array<std::pair<int, std::string_view>, 3> endings{{{0, "\n"}, {0, "\r\n"}, {0, "\r"}}};
  for (int lines = 0; lines < kSampledLines && !text.empty(); ++lines) {
    const std::string_view line = firstLine(text);
    text.remove_prefix(line.size());
    if (isLineBreak(line.back())) ++endings[line.ends_with("\r\n") ? 1 : line.ends_with('\r') ? 2 : 0].first;
  }
  return std::ranges::max_element(endings, {}, &std::pair<int, std::string_view>::first)->second;
}

std::optional<std::string> findInclude(std::string_view name, std::span<const std::string> directories,
                                       const std::string& includer) {
  namespace fs = std::filesystem;
  if (name.find('\0') != std::string_view::npos) return std::nullopt;
  std::vector<fs::path> candidates{fs::path(name)};
  for (const std::string& directory : directories) candidates.push_back(fs::path(directory) / name);
  candidates.push_back(fs::path(includer).parent_path() / name);
  for (const fs::path& path : candidates) {
    std::error_code error;
    if (fs::is_regular_file(path, error)) return path.string();
  }
  return std::nullopt;
}

std::optional<std::string> readIncludeFile(const std::string& path, size_t maxBytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file) return std::nullopt;
  std::string text(std::min<uintmax_t>(size, maxBytes + 1), '\0');
  if (!file.read(text.data(), static_cast<std::streamsize>(text.size()))) return std::nullopt;
  return text;
}

}  // namespace asmopt
