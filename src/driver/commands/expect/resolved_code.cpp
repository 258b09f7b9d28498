// Instructions are listed with the values of their symbols. Directives keep their names, so the assignments
// that those rest on are listed too. Macros and assignments that nothing uses are left out, and so can change
// freely. Expected files store these lines, so their form must stay the same from release to release.
#include "driver/commands/expect/resolved_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "driver/options/words.h"
#include "ir/source.h"
#include "support/file_io.h"

namespace asmopt {
namespace {

struct Line {
  std::string code;
  std::string written;  // if it differs: --expect-ignore may look for a symbol's name
  bool isUsed = true;
};

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string_view> namesIn(std::string_view code) {
  const auto isInName = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '$';
  };
  std::vector<std::string_view> names;
  for (const char *at = code.data(), *const end = at + code.size();
       (at = std::find_if(at, end, isInName)) != end;) {
    const char* const start = at;
    at = std::find_if_not(start, end, isInName);
    names.emplace_back(start, at);
  }
  return names;
}

/// Empty unless the code is `NAME = VALUE`, `.set NAME, VALUE` or their like. A quoted name counts as none.
std::string_view assignedSymbol(std::string_view code) {
  const std::vector<std::string_view> names = namesIn(code);
  if (names.size() < 2 || names[0] == "." || names[1] == "." || code.find('"') != std::string_view::npos)
    return {};
  const std::string first = lowerCase(names[0]);
  if (first == ".set" || first == ".equ" || first == ".equiv") return names[1];
  const std::string_view rest = code.substr(names[0].size());
  return rest.starts_with('=') || rest.starts_with(" =") ? names[0] : std::string_view();
}

std::string withValues(const Source& source, uint32_t index) {
  const Statement& statement = source.statements[index];
  std::map<uint32_t, const SymbolUse*, std::greater<>> lastFirst;
  for (const SymbolUse& use : std::ranges::equal_range(source.symbolUses, index, {}, &SymbolUse::statement))
    lastFirst.emplace(use.offset, &use);
  std::string code(statement.code());
  for (const auto& [offset, use] : lastFirst)
    code.replace(offset - statement.codeBegin, use->length,
                 std::to_string(source.bindings[use->binding].value));
  return plainCode(code);
}

std::vector<Line> linesOf(const Source& source, const ParseOptions& options) {
  std::vector<Line> lines;
  for (const auto& [name, value] : std::map(options.symbols.begin(), options.symbols.end()))
    lines.push_back({fmt::format(".set {}, {}", name, value)});
  for (uint32_t index = 0; index < source.statements.size() && index <= source.end; ++index) {
    using enum StatementKind;
    const Statement& statement = source.statements[index];
    const StatementKind kind = statement.kind;
    if (kind != Label && kind != Instruction && kind != Word && kind != Directive && kind != Loc &&
        kind != File)
      continue;
    // The lines of a metadata block follow the statement's code.
    if (kind == Directive && lowerCase(statement.code()).ends_with("_metadata")) {
      for (const std::string_view line : splitWords(statement.text(), '\n'))
        lines.push_back({plainCode(line)});
      continue;
    }
    Line& line = lines.emplace_back(Line{withValues(source, index), plainCode(statement.code())});
    if (line.written == line.code) line.written.clear();
  }
  return lines;
}

void markUnusedAssignments(std::vector<Line>& lines) {
  std::map<std::string_view, std::vector<Line*>> unused;
  std::vector<const Line*> unread;
  for (Line& line : lines) {
    const std::string_view symbol = assignedSymbol(line.code);
    line.isUsed = symbol.empty();
    if (line.isUsed)
      unread.push_back(&line);
    else
      unused[symbol].push_back(&line);
  }
  while (!unread.empty()) {
    const Line* user = unread.back();
    unread.pop_back();
    for (const std::string_view name : namesIn(user->code)) {
      const auto assignments = unused.extract(name);
      if (assignments.empty()) continue;
      for (Line* assignment : assignments.mapped()) {
        assignment->isUsed = true;
        unread.push_back(assignment);
      }
    }
  }
}

/// FNV-1a, since `std::hash` may differ between builds.
uint64_t digestOf(std::string_view bytes) {
  uint64_t digest = 0xcbf29ce484222325;
  for (const char byte : bytes) digest = (digest ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return digest;
}

}  // namespace

bool readsFromOutside(const Program& program, const ParseOptions& options) {
  return !options.symbols.empty() || program.source->files.size() > 1 || !program.source->binaryFiles.empty();
}

bool testsForSymbols(const Program& program) {
  return std::ranges::any_of(program.source->statements, [](const Statement& statement) {
    if (statement.kind != StatementKind::Control) return false;
    const std::string code = lowerCase(statement.code());
    return code.starts_with(".ifdef") || code.starts_with(".ifndef") || code.starts_with(".ifnotdef");
  });
}

std::string resolvedCode(const Program& program, const ParseOptions& options) {
  std::vector<Line> lines = linesOf(*program.source, options);
  markUnusedAssignments(lines);
  std::string text;
  for (const Line& line : lines)
    if (line.isUsed && !line.code.empty())
      text += line.code + (line.written.empty() ? "" : "  // " + line.written) + "\n";
  for (const std::string& file : program.source->binaryFiles)
    text += fmt::format(".incbin digest {:016x}\n", digestOf(readWholeFile(file)));
  return text;
}

}  // namespace asmopt
