#include "parsers/words.h"

#include <algorithm>
#include <unordered_map>

#include "parsers/llvm_mc.h"

namespace asmopt {
namespace {

// The formats are those of the "Microcode formats" chapters of the ISA guides, held against LLVM 22.
constexpr uint32_t kLiteral = 255;
constexpr uint32_t kLiteral64 = 254;
constexpr uint32_t kSopp = 0x17F;
constexpr uint32_t kSopc = 0x17E;
constexpr uint32_t kSop1 = 0x17D;
constexpr uint32_t kSopk = 0xB;

bool isAnyOf(uint32_t value, std::initializer_list<uint32_t> values) {
  return std::ranges::find(values, value) != values.end();
}

size_t literalWords(uint32_t source, bool gfx9) {
  if (source == kLiteral) return 1;
  return source == kLiteral64 && !gfx9 ? 2 : 0;
}

/// The first source of a vector instruction may also select an SDWA or DPP word.
size_t extraWords(uint32_t source, bool gfx9) {
  const bool extended = gfx9 ? isAnyOf(source, {249, 250}) : isAnyOf(source, {233, 234, 250});
  return extended ? 1 : literalWords(source, gfx9);
}

size_t scalarWords(uint32_t word, bool gfx9) {
  const size_t first = literalWords(word & 255, gfx9);
  if (word >> 23 == kSopp) return 1;
  if (word >> 23 == kSop1) return 1 + first;
  const uint32_t setregImm32 = gfx9 ? 20 : 19;
  if (word >> 28 == kSopk && word >> 23 != kSopc) return (word >> 23 & 31) == setregImm32 ? 2 : 1;
  if (!gfx9 && isAnyOf(word >> 23 & 127, {69, 70})) return 2;  // s_fmaak_f32, s_fmamk_f32
  return 1 + std::max(first, literalWords(word >> 8 & 255, gfx9));
}

size_t shortVectorWords(uint32_t word, bool gfx9) {
  // The multiply-adds with a constant always have a literal.
  const uint32_t opcode = word >> 25;
  if (gfx9 ? isAnyOf(opcode, {23, 24, 36, 37}) : isAnyOf(opcode, {44, 45, 55, 56})) return 2;
  if (!gfx9 && isAnyOf(opcode, {35, 36})) return 3;
  return 1 + extraWords(word & 511, gfx9);
}

size_t longWordsOnGfx1250(uint32_t word, uint32_t second) {
  const bool laterLiteral = (second >> 9 & 511) == kLiteral || (second >> 18 & 511) == kLiteral;
  if (word >> 26 == 0x35 || word >> 24 == 0xCC)  // VOP3, VOP3P
    return laterLiteral || extraWords(second & 511, false) == 1 ? 3 : 2;
  if (word >> 26 == 0x32) {  // VOPD
    const bool constant = isAnyOf(word >> 22 & 15, {1, 2}) || isAnyOf(word >> 17 & 31, {1, 2});
    return constant || (word & 511) == kLiteral || (second & 511) == kLiteral ? 3 : 2;
  }
  if (word >> 24 == 0xCF || isAnyOf(word >> 26, {0x31, 0x34, 0x3B})) return 3;  // VOPD3, buffer, tensor, flat
  return isAnyOf(word >> 26, {0x36, 0x3D}) ? 2 : 1;                             // DS, SMEM
}

/// On gfx1250, assemblers differ in what they put in the field of a source that an instruction does not have.
/// Returns the other ways to write the words, if the instruction has two sources or is `v_nop`.
std::vector<Encoding> withOtherFillers(Encoding words, Target target) {
  constexpr uint32_t kVectorNop = 0x7E000000;
  constexpr uint32_t kThirdOpSelHi = 1 << 14;
  constexpr uint32_t kThirdSource = 511 << 18;
  if (target.isGfx9()) return {};
  if (words[0] == (kVectorNop | 256)) return {{kVectorNop}};
  const bool packed = words[0] >> 24 == 0xCC;
  if (words.size() < 2 || (!packed && words[0] >> 26 != 0x35) ||
      !isAnyOf(words[1] >> 18 & 511, {0, 128, 256}))
    return {};
  if (packed) words[0] |= kThirdOpSelHi;
  words[1] &= ~kThirdSource;
  std::vector<Encoding> twins{words, words};
  twins[1][1] |= 128 << 18;
  return twins;
}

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
    std::vector<Encoding> asked = encodings_;
    std::vector<size_t> twinOf;
    for (size_t i = 0; i < encodings_.size(); ++i) {
      for (Encoding& twin : withOtherFillers(encodings_[i], target_)) {
        asked.push_back(std::move(twin));
        twinOf.push_back(i);
      }
    }
    std::vector<std::string>& texts = source_.decoded = decoder_.decode(asked);
    for (size_t i = 0; i < twinOf.size(); ++i) {
      const std::string& twin = texts[encodings_.size() + i];
      if (texts[twinOf[i]].empty() && operandCountOf(twin) <= 3) texts[twinOf[i]] = twin;
    }
    texts.resize(encodings_.size());
  }

  Parsed parse(const std::string& text) {
    Parsed parsed;
    if (text.empty()) return parsed;
    try {
      draft_.symbols.beginStatement(0, text.data(), false);
      parsed.instruction = readInstruction(text, target_, draft_.symbols, parsed.address);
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
  Encoding words_;
  std::vector<Group> groups_;
  std::unordered_map<std::u32string_view, uint32_t> ids_;
  std::vector<Encoding> encodings_;
  std::vector<Parsed> parsed_;
  std::vector<Instruction> items_;
  std::vector<std::pair<uint32_t, uint32_t>> texts_;
};

}  // namespace

bool isScalePrefix(uint32_t word, Target target) {
  if (target.chip == Chip::Gfx950) return word >> 16 == 0xD3AC;
  return target.chip == Chip::Gfx1250 && isAnyOf(word >> 16, {0xCC35, 0xCC3A});
}

size_t wordsInInstruction(std::u32string_view words, Target target) {
  const uint32_t word = words.front();
  if (word >> 31 == 0) return shortVectorWords(word, target.isGfx9());
  if (word >> 30 == 2) return scalarWords(word, target.isGfx9());
  if (isScalePrefix(word, target)) return 4;
  if (target.isGfx9()) return word >> 26 == 0x35 ? 1 : 2;  // only interpolation is short
  return longWordsOnGfx1250(word, words.size() > 1 ? words[1] : 0);
}

bool mayUseProgramCounter(uint32_t word, Target target) {
  const bool gfx9 = target.isGfx9();
  if (word >> 23 == kSopp) {
    const uint32_t opcode = word >> 16 & 127;
    return gfx9 ? (opcode >= 2 && opcode <= 9) || (opcode >= 23 && opcode <= 26)
                : opcode >= 32 && opcode <= 42;
  }
  if (word >> 23 == kSop1) {
    const uint32_t opcode = word >> 8 & 255;
    return gfx9 ? opcode >= 28 && opcode <= 31 : opcode >= 71 && opcode <= 75;
  }
  return word >> 28 == kSopk && (gfx9 ? isAnyOf(word >> 23 & 31, {16, 21}) : (word >> 23 & 31) == 20);
}

std::vector<std::pair<uint32_t, uint32_t>> decodeWords(Draft& draft, const std::string& llvmMc) {
  if (draft.source->words.empty()) return {};
  return WordDecoder(draft, llvmMc).run();
}

}  // namespace asmopt
