#include "object/code_lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "isa/encoding/object_format.h"
#include "object/bytes.h"

namespace asmopt::object {
namespace {

/// Stands in for a relocated literal, so that its place in the decoder's text can be found.
constexpr uint32_t kMark = 0x7abc1de5;

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

class Cutter {
 public:
  Cutter(const CodeObject& object, const std::string& name, const std::set<uint64_t>& cuts)
      : target_(object.target),
        section_(object.sections.at(name)),
        cuts_(cuts),
        words_(wordsOf(section_.withoutAddresses())) {
    for (const auto& [offset, reference] : section_.references)
      words_.replace(offset / 4, reference.sizeBytes / 4, reference.sizeBytes / 4, kMark);
    functions_[section_.size] = instructionCacheLineBytes(target_);
    for (const auto& [symbolName, symbol] : object.symbols) {
      if (symbol.place.section != name) continue;
      if (symbol.kind == Symbol::Kind::Data)
        dataEnds_[symbol.place.offset] = symbol.place.offset + symbol.size;
      if (symbol.kind == Symbol::Kind::Function)
        functions_.try_emplace(symbol.place.offset, instructionCacheLineBytes(target_));
      if (object.symbols.contains(symbolName + std::string(kDescriptorSuffix)))
        functions_[symbol.place.offset] = kKernelAlignmentBytes;
    }
  }

  std::vector<CodeLine> run(const Decoder& decoder) {
    split();
    texts_ = decoder(encodings_);
    for (Piece& piece : pieces_) {
      if (!piece.isData) piece.target = targetOf(piece);
      if (piece.target) targets_.insert(*piece.target);
    }
    // A linker puts the padding of an input without code before the first function.
    const bool mayLeadWithPadding = !cuts_.contains(0) && functions_.size() > 1;
    for (size_t index = mayLeadWithPadding ? addPadding(0) : 0; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      addLine(piece);
      if (!piece.isData &&
          startsWithAny(texts_[piece.encoding], {"s_endpgm", "s_setpc", "s_set_pc", "s_branch"}))
        index += addPadding(piece.offset + 4 * encodings_[piece.encoding].size());
    }
    if (referencesUsed_ != section_.references.size())
      throw InputError("the code has a relocation that is not the literal of an instruction");
    return std::move(lines_);
  }

 private:
  struct Piece {
    uint64_t offset;
    size_t encoding;
    bool isData;
    std::optional<uint64_t> target;
  };

  void split() {
    std::unordered_map<std::u32string_view, size_t> ids;
    uint64_t dataEnd = 0;
    for (uint64_t offset = 0; offset < section_.size;) {
      if (const auto data = dataEnds_.find(offset); data != dataEnds_.end()) dataEnd = data->second;
      const auto cut = cuts_.upper_bound(offset);
      const uint64_t end = cut == cuts_.end() ? section_.size : *cut;
      if (end % 4 != 0) damaged("an address points into a word of code");
      std::u32string_view words = std::u32string_view(words_).substr(offset / 4, (end - offset) / 4);
      words = words.substr(0, offset < dataEnd ? 1 : wordsInInstruction(words, target_));
      const auto [known, isNew] = ids.try_emplace(words, encodings_.size());
      if (isNew) encodings_.emplace_back(words);
      pieces_.push_back({offset, known->second, offset < dataEnd});
      offset += 4 * words.size();
    }
  }

  [[nodiscard]] std::optional<uint64_t> targetOf(const Piece& piece) const {
    const uint32_t word = encodings_[piece.encoding].front();
    const std::string& text = texts_[piece.encoding];
    if (!startsWithAny(text, {"s_branch", "s_cbranch", "s_call"}) ||
        !text.ends_with(fmt::format(" {}", word & 0xFFFF)))
      return std::nullopt;
    const uint64_t target = piece.offset + 4 + static_cast<uint64_t>(4 * static_cast<int16_t>(word));
    if (target != section_.size && !std::ranges::binary_search(pieces_, target, {}, &Piece::offset))
      return std::nullopt;
    return target;
  }

  void addLine(const Piece& piece) {
    const Words& words = encodings_[piece.encoding];
    CodeLine& line =
        lines_.emplace_back(CodeLine{piece.offset, texts_[piece.encoding], !piece.isData, piece.target});
    if (piece.isData) {
      // As `.long`, the parser would take it for an instruction.
      const uint32_t word = words.front();
      line.text = fmt::format(".short {:#06x}, {:#06x}", word & 0xFFFF, word >> 16);
    } else if (line.text.empty()) {
      line.text =
          fmt::format(".long {:#010x}", fmt::join(std::vector<uint32_t>(words.begin(), words.end()), ", "));
    } else if (piece.target) {
      line.operandAt = line.text.rfind(' ') + 1;
      line.text.resize(line.operandAt);
    } else if (const auto next = section_.references.upper_bound(piece.offset);
               next != section_.references.end() &&
               next->first + next->second.sizeBytes == piece.offset + 4 * words.size()) {
      const std::string mark =
          fmt::format("{:#x}", next->second.sizeBytes == 8 ? uint64_t{kMark} << 32 | kMark : kMark);
      line.operandAt = line.text.find(mark);
      if (line.operandAt == std::string::npos) return;
      line.text.erase(line.operandAt, mark.size());
      line.reference = &next->second;
      ++referencesUsed_;
    }
  }

  /// Writes the padding up to the next function as directives, which take up a change in size. Returns the
  /// number of words, each of which was a piece.
  size_t addPadding(uint64_t begin) {
    const auto [end, alignment] = *functions_.lower_bound(begin);
    const auto cut = cuts_.upper_bound(begin);
    const auto target = targets_.lower_bound(begin);
    const std::u32string_view words = std::u32string_view(words_).substr(begin / 4, (end - begin) / 4);
    if ((cut != cuts_.end() && *cut < end) || (target != targets_.end() && *target < end) ||
        !std::ranges::all_of(words, isPaddingWord))
      return 0;
    if (!words.empty()) lines_.push_back({begin, ""});  // for what ends here
    for (size_t first = 0, last = 0; first < words.size(); first = last) {
      const uint32_t word = words[first];
      last = std::min(words.find_first_not_of(word, first), words.size());
      const uint64_t unit = last == words.size() ? alignment : instructionCacheLineBytes(target_);
      size_t count = last - first;
      if ((begin + 4 * last) % unit == 0 && section_.alignment >= unit) {
        // Each kernel is aligned with nops anyway.
        if (unit != kKernelAlignmentBytes || word != kAlignmentWord)
          lines_.push_back({begin, fmt::format(".p2alignl {}, {:#x}", std::countr_zero(unit), word)});
        count -= count % (unit / 4);
      }
      if (count > 0) lines_.push_back({begin, fmt::format(".fill {}, 4, {:#x}", count, word)});
    }
    return words.size();
  }

  Target target_;
  const Section& section_;
  const std::set<uint64_t>& cuts_;
  Words words_;
  std::map<uint64_t, uint64_t> functions_;  // the alignment of each start, and of the section's end
  std::map<uint64_t, uint64_t> dataEnds_;
  std::set<uint64_t> targets_;
  std::vector<Piece> pieces_;
  std::vector<Words> encodings_;
  std::vector<std::string> texts_;
  std::vector<CodeLine> lines_;
  size_t referencesUsed_ = 0;
};

}  // namespace

std::vector<CodeLine> linesOfCode(const CodeObject& object, const std::string& name,
                                  const std::set<uint64_t>& cuts, const Decoder& decoder) {
  return Cutter(object, name, cuts).run(decoder);
}

}  // namespace asmopt::object
