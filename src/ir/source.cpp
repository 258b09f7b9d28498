#include "ir/source.h"

#include <algorithm>

#include "ir/forms/instruction_text.h"
#include "ir/lines.h"
#include "ir/program.h"

namespace asmopt {
namespace {

constexpr size_t kLongestQuotedLine = 2000;

/// The physical line that holds `at`, which may begin in the statements before and end in those after.
Location placeOf(const Source& source, uint32_t index, const char* at) {
  const auto& statements = source.statements;
  const Statement& statement = statements[index];
  uint32_t first = index;
  while (first > 0 && !statements[first].startsLine) --first;
  uint32_t last = index;
  while (last + 1 < statements.size() && !statements[last + 1].startsLine) ++last;
  std::string_view text(statements[first].start, statements[last].start + statements[last].size);

  const std::string_view before(statements[first].start, at);
  const size_t lineStart = before.find_last_of("\r\n") + 1;
  text = text.substr(lineStart);
  text = text.substr(0, std::min(text.find_first_of("\r\n"), kLongestQuotedLine));

  const uint32_t file = source.scopes[source.textScopeOf(index)].file;
  auto line = statement.line + countLineEndings(before);
  if (file == 0 && line >= 1 && line <= source.listingLines.size()) line = source.listingLines[line - 1];
  return {source.files[file].name, line, static_cast<uint32_t>(before.size() - lineStart + 1),
          std::string(text)};
}

}  // namespace

uint32_t Source::textScopeOf(uint32_t statement) const {
  uint32_t scope = statements[statement].scope;
  if (statements[statement].kind == StatementKind::Call) scope = scopes[scope].parent;
  while (scopes[scope].kind == ScopeKind::Conditional) scope = scopes[scope].parent;
  return scope;
}

LocationChain Source::locate(uint32_t statement, const char* at) const {
  LocationChain chain;
  while (statement < statements.size()) {
    const Statement& here = statements[statement];
    chain.push_back(placeOf(*this, statement, at != nullptr ? at : here.start + here.codeBegin));
    statement = scopes[textScopeOf(statement)].head;
    at = nullptr;
  }
  return chain;
}

uint32_t Source::wordAt(uint32_t statement) const {
  return std::ranges::lower_bound(words, std::pair(statement, uint32_t{0}))->second;
}

std::string plainCode(std::string_view code) {
  std::string plain;
  bool spaced = false;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code.substr(i, 2) == "/*") {
      i = std::min(code.find("*/", i + 2), code.size()) + 1;
      spaced = true;
    } else if (static_cast<unsigned char>(code[i]) <= ' ') {
      spaced = true;
    } else {
      if (spaced && !plain.empty() && code[i] != ',') plain += ' ';
      plain += code[i];
      spaced = false;
    }
  }
  return plain;
}

LocationChain locate(const Program& program, uint32_t statement) {
  return program.source ? program.source->locate(statement) : LocationChain{};
}

uint32_t topLevelLine(const Program& program, uint32_t statement) {
  if (!program.source || statement >= program.source->statements.size()) return 0;
  const Source& source = *program.source;
  for (uint32_t scope = source.textScopeOf(statement); scope != 0; scope = source.textScopeOf(statement))
    statement = source.scopes[scope].head;
  const uint32_t line = source.statements[statement].line;
  return line >= 1 && line <= source.listingLines.size() ? source.listingLines[line - 1] : line;
}

const Original* originalOf(const Program& program, const Instruction& item) {
  const size_t id = size_t{program.origin.firstId} + item.id;
  const bool isOfInput =
      program.source && item.id < program.origin.items && id < program.source->originals.size();
  return isOfInput ? &program.source->originals[id] : nullptr;
}

bool isRewritten(const Program& program, const Instruction& item) {
  const Original* original = originalOf(program, item);
  return item.fields != (original != nullptr ? original->fields : nullptr);
}

std::string codeText(const Program& program, const Instruction& item) {
  if (isRewritten(program, item)) return printInstruction(item, program.target.chip);
  if (item.kind == ItemKind::Label) return program.labels[item.target].name + ":";
  if (item.statement == kNone || !program.source) return {};
  const Source& source = *program.source;
  const Statement& statement = source.statements[item.statement];
  if (statement.kind != StatementKind::Word) return plainCode(statement.code());

  const Original* original = originalOf(program, item);
  if (original != nullptr && original->decoded != kNone) return source.decoded[original->decoded];
  return ".long " + plainCode(statement.code());
}

}  // namespace asmopt
