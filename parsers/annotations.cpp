#include "parsers/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "isa/rules/rules.h"

namespace asmopt {
namespace {

constexpr std::string_view kPrefix = "asm-opt";
constexpr std::string_view kStinkyPrefix = "st.token:";
constexpr std::string_view kKnown = "off, on, fence, lds=NAME, sync=KIND and allow=RULE";

bool isWordChar(char c) { return lex::isNameChar(c) || c == '-'; }

std::string_view takeWord(std::string_view& text) {
  lex::skipSpace(text);
  return lex::take(text, static_cast<size_t>(std::ranges::find_if_not(text, isWordChar) - text.begin()));
}

bool startsAnnotation(std::string_view text) {
  const std::string_view word = takeWord(text);
  return word == "off" || word == "on" || word == "fence" || (!word.empty() && lex::accept(text, '='));
}

/// The same word, but for one wrong, missing or added letter, or two that have changed places.
bool resembles(std::string_view word, std::string_view known) {
  while (!word.empty() && known.starts_with(word.front())) {
    word.remove_prefix(1);
    known.remove_prefix(1);
  }
  while (!word.empty() && known.ends_with(word.back())) {
    word.remove_suffix(1);
    known.remove_suffix(1);
  }
  return (word.size() <= 1 && known.size() <= 1) ||
         (word.size() == 2 && std::ranges::equal(word, known | std::views::reverse));
}

/// Whether the text after an `asm-opt:` in the middle of a comment goes on with a sentence. Whatever may be a
/// misspelt annotation does not.
bool isProse(std::string_view text) {
  const std::string word = lex::lowerCase(takeWord(text));
  if (word.empty()) return true;
  if (lex::accept(text, '=') || word == "off" || resembles(word, "fence")) return false;
  const bool goesOn = !text.empty() && lex::isNameChar(text.front()) && !startsAnnotation(text);
  const auto isNear = [&](std::string_view known) { return resembles(word, known); };
  if (std::ranges::any_of(std::array{"lds", "sync", "allow"}, isNear)) return false;
  return goesOn || std::ranges::none_of(std::array{"off", "on"}, isNear);
}

std::vector<std::string_view> takeList(std::string_view& text) {
  std::vector<std::string_view> words;
  do {
    words.push_back(takeWord(text));
    if (words.back().empty()) throw SyntaxError("this annotation lacks a value", text.data());
  } while (lex::accept(text, ',') && !startsAnnotation(text));
  return words;
}

uint8_t syncKindOf(std::string_view word) {
  if (word == "lds") return kSyncLds;
  if (word == "vmem") return kSyncVmem;
  if (word == "smem") return kSyncSmem;
  if (word == "all") return kSyncAll;
  throw SyntaxError(fmt::format("`sync=` takes lds, vmem, smem or all, not `{}`", word), word.data());
}

void addValues(Annotation& annotation, std::string_view key, std::string_view& text) {
  char separator = '=';
  annotation.text.append(" ").append(key);
  for (const std::string_view value : takeList(text)) {
    annotation.text.append(1, std::exchange(separator, ',')).append(value);
    if (key == "lds") annotation.buffers.emplace_back(value);
    if (key == "sync") annotation.sync |= syncKindOf(value);
    if (key != "allow") continue;
    if (findRule(value) == nullptr)
      throw SyntaxError(fmt::format("there is no rule `{}`; a finding ends in its rule's id", value),
                        value.data());
    annotation.allowed.emplace_back(value);
  }
}

/// Annotations run up to the first thing that is not a word, so a reason can follow a dash or a bracket.
void readList(Annotation& annotation, std::string_view text) {
  do {
    const std::string_view word = takeWord(text);
    if (word == "off" || word == "on" || word == "fence") {
      (word == "off" ? annotation.off : word == "on" ? annotation.on : annotation.fence) = true;
    } else if ((word == "lds" || word == "sync" || word == "allow") && lex::accept(text, '=')) {
      addValues(annotation, word, text);
    } else {
      throw SyntaxError(
          fmt::format("`{}` is not an annotation; those are {}. Put ` - ` before a remark", word, kKnown),
          word.data());
    }
    lex::accept(text, ',');
    lex::skipSpace(text);
  } while (!text.empty() && lex::isNameChar(text.front()) && !text.starts_with(kStinkyPrefix) &&
           !text.starts_with(kPrefix));
}

void readComment(Annotation& annotation, std::string_view comment) {
  comment = comment.substr(0, comment.find("[asm-opt]"));
  for (size_t at = 0; at < comment.size(); ++at) {
    if (at > 0 && isWordChar(comment[at - 1])) continue;
    std::string_view rest = comment.substr(at);
    if (rest.starts_with(kStinkyPrefix)) {
      rest.remove_prefix(kStinkyPrefix.size());
      addValues(annotation, "lds", rest);
    } else if (rest.starts_with(kPrefix)) {
      rest.remove_prefix(kPrefix.size());
      const bool opensComment = comment.find_first_not_of("/*;# \t") == at;
      if (lex::accept(rest, ':')) {
        if (opensComment || !isProse(rest)) readList(annotation, rest);
      } else if (opensComment && startsAnnotation(rest)) {
        throw SyntaxError("expected `:` after `asm-opt`", rest.data());
      }
    }
  }
}

class Applier {
 public:
  Applier(Draft& draft, std::span<const Annotation> annotations) : draft_(draft), source_(*draft.source) {
    for (const Annotation& annotation : annotations)
      for (const std::string& buffer : annotation.buffers) buffers_[buffer] = 0;
    // Numbering by name gives two versions of a file the same numbers.
    uint32_t number = 0;
    for (auto& [name, id] : buffers_) id = static_cast<uint16_t>(++number <= UINT16_MAX ? number : 0);
  }

  void mark(const Annotation& annotation) {
    const auto set = [&](uint32_t statement, StatementKind kind) {
      // A line with several of these keeps the fence in any case, as an item.
      source_.statements[statement].kind = kind;
      if (statement != annotation.host) source_.markHosts[statement] = annotation.host;
    };
    if (annotation.fence) {
      for (const uint32_t statement : std::set{annotation.before, annotation.after}) {
        set(statement, StatementKind::Fence);
        // A compiler's marker on the same line has its Boundary already.
        const std::span<Instruction> marker = itemsOf(statement, statement + 1);
        if (marker.empty()) fences_.push_back(makeItem(ItemKind::Boundary, statement));
        if (!marker.empty()) marker.front().imm = 0;
      }
    }
    if (annotation.off) set(annotation.before, StatementKind::Off);
    if (annotation.on) set(annotation.after, StatementKind::On);
    if (annotation.off) switches_.emplace_back(annotation.before, true);
    if (annotation.on) switches_.emplace_back(annotation.after, false);
    if (annotation.before == annotation.host) return;
    // A filler that is removed would take its line's annotation with it.
    for (Instruction& item : itemsOf(annotation.before, annotation.after))
      item.pinned |= item.isFiller() && item.statement == annotation.host;
  }

  void attach(const Annotation& annotation) {
    if (annotation.text.empty()) return;
    const auto [subject, end] = annotation.before == annotation.host
                                    ? subjectBelow(annotation.host)
                                    : std::pair(subjectBeside(annotation), annotation.after);
    source_.annotations.push_back({annotation.host, subject, std::string(kPrefix) + ":" + annotation.text});
    for (Instruction& item : itemsOf(std::min(annotation.host, subject), end)) {
      if (item.kind == ItemKind::Label || item.kind == ItemKind::Boundary) continue;
      for (const std::string& rule : annotation.allowed)
        draft_.program.allowedRules.emplace(item.statement, rule);
      if (item.isFiller() && item.statement != annotation.host) continue;
      item.sync |= annotation.sync;
      for (const std::string& buffer : annotation.buffers) {
        // An access to several buffers may overlap any.
        const auto known = buffersByStatement_.try_emplace(item.statement, buffers_[buffer]).first;
        item.ldsBuffer = known->second = known->second == buffers_[buffer] ? known->second : 0;
      }
    }
  }

  void finish() {
    std::ranges::sort(source_.annotations, {},
                      [](const AnnotationLink& link) { return std::pair(link.subject, ~link.comment); });
    std::ranges::sort(fences_, {}, &Instruction::statement);
    draft_.merge(std::move(fences_));
    std::ranges::sort(switches_, {},
                      [](const auto& change) { return std::pair(change.first, !change.second); });
    switches_.emplace_back(kNone, false);
    for (size_t i = 0; i + 1 < switches_.size(); ++i) {
      if (!switches_[i].second) continue;
      for (Instruction& item : itemsOf(switches_[i].first, switches_[i + 1].first)) item.pinned = true;
    }
  }

 private:
  std::span<Instruction> itemsOf(uint32_t first, uint32_t end) {
    const uint32_t begin = draft_.positionOf(first);
    return std::span(draft_.program.items).subspan(begin, draft_.positionOf(end) - begin);
  }

  uint32_t subjectBeside(const Annotation& annotation) {
    const StatementKind kind = source_.statements[annotation.host].kind;
    if (kind != StatementKind::Instruction && kind != StatementKind::Word && kind != StatementKind::Call)
      draft_.fail(annotation.host,
                  "this annotation must be on an instruction's line, or on a line of its own");
    return annotation.host;
  }

  /// The next instruction that is not a filler, or the outermost call that leads to it, and its end.
  std::pair<uint32_t, uint32_t> subjectBelow(uint32_t comment) {
    const std::span<Instruction> rest = itemsOf(comment, kNone);
    const auto next = std::ranges::find_if(rest, [](const Instruction& item) {
      return item.kind != ItemKind::Label && item.kind != ItemKind::Boundary && !item.isFiller();
    });
    if (next == rest.end()) draft_.fail(comment, "no instruction follows this annotation");
    uint32_t call = kNone;
    for (uint32_t scope = source_.statements[next->statement].scope; scope != 0;
         scope = source_.scopes[scope].parent)
      if (source_.scopes[scope].head > comment && source_.scopes[scope].kind != ScopeKind::Conditional)
        call = scope;
    if (call == kNone) return {next->statement, next->statement + 1};
    // The scopes inside a call are those that were made after it and lie deeper.
    uint32_t end = next->statement;
    const auto inside = [&](uint32_t scope) {
      return scope == call || source_.scopes[scope].depth > source_.scopes[call].depth;
    };
    while (end < source_.statements.size() && inside(source_.statements[end].scope)) ++end;
    return {source_.scopes[call].head, end};
  }

  Draft& draft_;
  Source& source_;
  std::map<std::string, uint16_t> buffers_;
  std::map<uint32_t, uint16_t> buffersByStatement_;
  std::vector<Instruction> fences_;
  std::vector<std::pair<uint32_t, bool>> switches_;  // where, and whether it turns off
};

}  // namespace

std::optional<Annotation> readAnnotation(const Draft& draft, const AnnotatedLine& annotated) {
  Annotation annotation{annotated.before, annotated.host, annotated.after};
  const ScannedLine& line = annotated.line;
  try {
    readComment(annotation, line.text.substr(0, line.codeBegin));
    for (std::string_view code = line.code();
         line.commentInCode && code.find("/*") != std::string_view::npos;) {
      lex::take(code, code.find("/*"));
      readComment(annotation, lex::take(code, code.find("*/")));
    }
    readComment(annotation, line.text.substr(line.codeEnd));
  } catch (const SyntaxError& error) {
    draft.fail(annotated.host, error.what(), error.at());
  }
  if (!annotation.off && !annotation.on && !annotation.fence && annotation.text.empty()) return std::nullopt;
  return annotation;
}

void applyAnnotations(Draft& draft, std::span<const Annotation> annotations) {
  if (annotations.empty()) return;
  Applier applier(draft, annotations);
  for (const Annotation& annotation : annotations) applier.mark(annotation);
  for (const Annotation& annotation : annotations) applier.attach(annotation);
  applier.finish();
}

}  // namespace asmopt
