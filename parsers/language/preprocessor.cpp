#include "parsers/language/preprocessor.h"

#include <fmt/core.h>

#include <map>

#include "ir/lines.h"
#include "parsers/language/line_scanner.h"

namespace asmopt {
namespace {

/// Removes `#` and the word after it from the front of a line, and returns the word.
std::string_view takeDirective(std::string_view& line) {
  for (lex::skipSpace(line); line.starts_with("/*"); lex::skipSpace(line))
    lex::take(line, std::min(line.find("*/", 2), line.size()) + 2);
  if (!lex::accept(line, '#')) return {};
  lex::skipSpace(line);
  const std::string_view word = lex::takeName(line);
  lex::skipSpace(line);
  return word;
}

bool opensCppConditional(std::string_view word) { return lex::isOneOf(word, {"if", "ifdef", "ifndef"}); }

/// The first of the `defined` lines whose name the code uses, or kNone.
uint32_t findUsedDefinition(const Source& source, const std::map<std::string_view, uint32_t>& defined) {
  for (const Statement& statement : source.statements) {
    for (std::string_view code = statement.code(); !code.empty();) {
      const std::string_view name = lex::takeName(code);
      if (name.empty()) code.remove_prefix(1);
      if (const auto found = defined.find(name); found != defined.end()) return found->second;
    }
  }
  return kNone;
}

}  // namespace

bool isPreprocessedName(std::string_view fileName) {
  return fileName.ends_with(".S") || fileName.ends_with(".sx");
}

void requireNoPreprocessing(std::string_view text, const std::string& fileName) {
  for (uint32_t number = 1; !text.empty();) {
    const ScannedLine line = scanLine(text);
    text.remove_prefix(line.text.size());
    std::string_view rest = line.text;
    const std::string_view word = takeDirective(rest);
    const bool acts = opensCppConditional(word) ||
                      lex::isOneOf(word, {"define", "include", "include_next", "import", "embed"});
    if (acts || lex::trimmed(line.text).ends_with('\\')) {
      throw InputError(
          fmt::format("the C preprocessor acts on {} in a file of this name, so the code is not known; give "
                      "the output of `clang -E -x assembler-with-cpp` instead",
                      acts ? fmt::format("`#{}`", word) : "a `\\` at the end of a line"),
          {{fileName, number, 1, std::string(withoutLineEnding(firstLine(line.text)))}});
    }
    number += line.lineBreaks;
  }
}

void requireNoPreprocessorNames(Draft& draft) {
  for (const AddressOperand& operand : draft.addresses) {
    if (operand.value.form != Value::Form::Sum || operand.value.plus == kNone) continue;
    const Symbol& symbol = draft.symbols[operand.value.plus];
    if (symbol.state != Symbol::State::Undefined || draft.declarations.contains(symbol.name)) continue;
    draft.fail(
        operand.statement,
        fmt::format("`{}` is not defined here, and may be a macro of the C preprocessor; preprocess the "
                    "file first, or declare the symbol with `.globl`",
                    symbol.name));
  }
}

uint32_t findPreprocessorUse(const Source& source) {
  uint32_t conditional = kNone;
  std::map<std::string_view, uint32_t> defined;
  for (uint32_t index = 0; index < source.statements.size(); ++index) {
    if (source.statements[index].kind != StatementKind::Comment) continue;
    std::string_view rest = source.statements[index].text();
    const std::string_view word = takeDirective(rest);
    if (word.empty()) continue;
    // `# if ...` and `# define ...` also start sentences, so each needs a second sign.
    if (opensCppConditional(word)) conditional = std::min(conditional, index);
    if (word == "endif" && conditional != kNone) return conditional;
    if (word == "include" && (rest.starts_with('"') || rest.starts_with('<'))) return index;
    if (word == "define" && word.data()[-1] == '#' && !rest.empty() && lex::isNameChar(rest.front()))
      defined.emplace(lex::takeName(rest), index);
  }
  return defined.empty() ? kNone : findUsedDefinition(source, defined);
}

}  // namespace asmopt
