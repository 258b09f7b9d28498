// Turns `.long` words back into instructions: splits them by length, and has llvm-mc decode each distinct
// one.
#include "parsers/words/words.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "isa/encoding/word_formats.h"
#include "parsers/words/llvm_mc.h"

namespace asmopt {
namespace {

size_t operandCountOf(std::string_view text) {
  return static_cast<size_t>(std::ranges::count(text.substr(0, text.find(":[")), ',') + 1);
}

/// Words that follow one another in memory with no label between them.
struct Group {
  uint32_t firstWord;
  uint32_t count;
  uint32_t encoding;
};

class WordDecoder {
 public:
  WordDecoder(Draft& draft, const std::string& llvmMc)
      : draft_(draft), source_(*draft.source), target_(draft.program.target), decoder_(llvmMc, target_.chip) {
    for (const auto& [statement, word] : source_.words) words_ += static_cast<char32_t>(word);
  }

  std::vector<std::pair<uint32_t, uint32_t>> run() {
    split();
    decode();
    for (const std::string& text : source_.decoded) parsed_.push_back(parse(text));
    items_.reserve(groups_.size() + draft_.program.items.size());
    for (const Group& group : groups_) {
      const bool halves = !isDecoded(group.encoding) && hasPrefix(group) &&
                          isDecoded(half(group, 0).encoding) && isDecoded(half(group, 1).encoding);
      add(halves ? half(group, 0) : group);
      if (halves) add(half(group, 1));
    }
    std::ranges::sort(draft_.addresses, {}, &AddressOperand::statement);
    draft_.merge(std::move(items_));
    return std::move(texts_);
  }

 private:
  struct Parsed {
    Instruction instruction = makeItem(ItemKind::Opaque, kNone);
    std::optional<AddressOperand> address;
  };

  [[nodiscard]] uint32_t statementOf(size_t word) const { return source_.words[word].first; }
  [[nodiscard]] bool isDecoded(uint32_t encoding) const {
    return parsed_[encoding].instruction.isInstruction();
  }
  [[nodiscard]] bool hasPrefix(const Group& group) const {
    return group.count > 2 && isScalePrefix(words_[group.firstWord], target_);
  }
  Group groupOf(uint32_t first, uint32_t count) {
    const std::u32string_view words = std::u32string_view(words_).substr(first, count);
    const auto [known, isNew] = ids_.try_emplace(words, encodings_.size());
    if (isNew) encodings_.emplace_back(words);
    return {first, count, known->second};
  }
  Group half(const Group& group, int which) {
    return which == 0 ? groupOf(group.firstWord, 2) : groupOf(group.firstWord + 2, group.count - 2);
  }

  void split() {
    const std::vector<Instruction>& items = draft_.program.items;
    for (uint32_t first = 0; first < words_.size();) {
      const uint32_t next = draft_.positionOf(statementOf(first));
      const uint32_t stop = next < items.size() ? items[next].statement : kNone;
      uint32_t end = first + 1;
      while (end < words_.size() && statementOf(end) < stop) ++end;
      while (first < end) {
        const std::u32string_view rest = std::u32string_view(words_).substr(first, end - first);
        const auto count = static_cast<uint32_t>(std::min(wordsInInstruction(rest, target_), rest.size()));
        groups_.push_back(groupOf(first, count));
        if (hasPrefix(groups_.back()))
          for (const int which : {0, 1}) half(groups_.back(), which);
        first += count;
      }
    }
  }

  void decode() {
    source_.decoded.resize(encodings_.size());
    std::vector<uint32_t> wanted(encodings_.size());
    std::iota(wanted.begin(), wanted.end(), 0);
    decodeSome(wanted, Halves::Off);
    std::erase_if(wanted, [&](uint32_t encoding) {
      return !source_.decoded[encoding].empty() || !mayNameHalves(encodings_[encoding].front(), target_);
    });
    if (!wanted.empty()) decodeSome(wanted, Halves::On);
  }

  void decodeSome(std::span<const uint32_t> wanted, Halves halves) {
    struct Question {
      uint32_t encoding;
      bool needsNoThirdSource;
    };
    std::vector<Question> questions;
    std::vector<Words> asked;
    const auto ask = [&](Words words, Question question) {
      asked.push_back(withLoweredSources(std::move(words), target_));
      questions.push_back(question);
    };
    for (const uint32_t encoding : wanted) {
      const Words& words = encodings_[encoding];
      // Distances are left out of the question, so that a result with fixed ones needs no second call.
      ask(withMarkedDistance(words, target_), {encoding, false});
      if (Words twin = withLlvmFillers(words, target_); twin != words)
        ask(std::move(twin), {encoding, false});
      for (Words& twin : withOtherFillers(words, target_)) ask(std::move(twin), {encoding, true});
    }
    std::vector<std::string> answers = decoder_.decode(asked, halves);
    for (size_t i = 0; i < answers.size(); ++i) {
      std::string& text = source_.decoded[questions[i].encoding];
      if (text.empty() && (!questions[i].needsNoThirdSource || operandCountOf(answers[i]) <= 3))
        text = std::move(answers[i]);
    }
    for (const uint32_t encoding : wanted) {
      restoreSources(source_.decoded[encoding], encodings_[encoding], target_);
      restoreDistance(source_.decoded[encoding], encodings_[encoding], target_);
    }
  }

  Parsed parse(const std::string& text) {
    Parsed parsed;
    if (text.empty()) return parsed;
    try {
      draft_.symbols.beginStatement(0, text.data(), false);
      parsed.instruction =
          readInstruction(text, target_, draft_.symbols, *draft_.program.fields, parsed.address);
    } catch (const SyntaxError&) {
      return {};
    }
    return parsed;
  }

  void add(const Group& group) {
    const Parsed& parsed = parsed_[group.encoding];
    const uint32_t statement = statementOf(group.firstWord);
    const uint32_t last = statementOf(group.firstWord + group.count - 1);
    Instruction& item = items_.emplace_back(parsed.instruction);
    item.statement = statement;
    item.sizeBytes = static_cast<uint8_t>(4 * group.count);
    // The printer moves an instruction as one piece of text.
    for (uint32_t between = statement; between <= last; ++between) {
      const Statement& piece = source_.statements[between];
      item.pinned |= piece.scope != source_.statements[statement].scope ||
                     (piece.kind != StatementKind::Word && piece.kind != StatementKind::Blank &&
                      piece.kind != StatementKind::Comment);
    }
    if (item.isInstruction()) {
      texts_.emplace_back(statement, group.encoding);
      if (parsed.address) draft_.addresses.emplace_back(*parsed.address).statement = statement;
      return;
    }
    const std::u32string_view words = encodings_[group.encoding];
    item.signature = std::hash<std::u32string_view>()(words);
    draft_.opaqueReasons[statement] = decoder_.trouble().empty()
                                          ? "llvm-mc does not decode these words, or not back to themselves"
                                          : "`.long` words are not decoded: " + decoder_.trouble();
  }

  Draft& draft_;
  Source& source_;
  Target target_;
  LlvmMc decoder_;
  Words words_;
  std::vector<Group> groups_;
  std::unordered_map<std::u32string_view, uint32_t> ids_;
  std::vector<Words> encodings_;
  std::vector<Parsed> parsed_;
  std::vector<Instruction> items_;
  std::vector<std::pair<uint32_t, uint32_t>> texts_;
};

}  // namespace

std::vector<std::pair<uint32_t, uint32_t>> decodeWords(Draft& draft, const std::string& llvmMc) {
  if (draft.source->words.empty()) return {};
  return WordDecoder(draft, llvmMc).run();
}

}  // namespace asmopt
