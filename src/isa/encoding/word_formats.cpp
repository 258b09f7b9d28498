#include "isa/encoding/word_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "isa/encoding/unused_bits.h"

namespace asmopt {
namespace {

bool isGfx9(Target target) { return target.info().generation == 9; }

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

enum class DistanceField : uint8_t { BranchDwords, Literal, PrefetchBytes };

constexpr uint32_t kMark = 0x7abc;

bool holdsBranchDistance(uint32_t word, bool gfx9) {
  const uint32_t opcode = word >> 16 & 127;
  if (word >> 23 == kSopp)
    return gfx9 ? opcode == 2 || (opcode >= 4 && opcode <= 9) || (opcode >= 23 && opcode <= 26)
                : opcode >= 32 && opcode <= 38;
  return word >> 28 == kSopk && (word >> 23 & 31) == (gfx9 ? 21 : 20);  // s_call
}

/// A move, add or subtract of a literal that the decoder is sure to print as plain hex.
bool holdsByteDistance(uint32_t word, uint32_t literal, bool gfx9) {
  constexpr uint32_t kLargestInline = 64;
  constexpr uint32_t kFarthest = 1 << 28;
  const auto isPlain = [](uint32_t bytes) { return bytes > kLargestInline && bytes < kFarthest; };
  const uint32_t opcode = word >> 23 == kSop1 ? word >> 8 & 255 : word >> 23 & 127;
  if (opcode <= (word >> 23 == kSop1 ? 0U : 2U)) return isPlain(literal) || isPlain(0 - literal);
  // s_add_pc_i64; s_add_nc_u64 and s_sub_nc_u64
  return !gfx9 && isPlain(literal) && (word >> 23 == kSop1 ? opcode == 75 : isAnyOf(opcode, {83, 84}));
}

std::optional<DistanceField> distanceFieldOf(const Words& words, Target target) {
  const uint32_t word = words.front();
  if (words.size() == 1 && holdsBranchDistance(word, isGfx9(target))) return DistanceField::BranchDwords;
  if (words.size() != 2) return std::nullopt;
  if (word >> 30 == 2 && holdsByteDistance(word, words[1], isGfx9(target))) return DistanceField::Literal;
  const bool prefetches = !isGfx9(target) && word >> 26 == 0x3D && isAnyOf(word >> 13 & 255, {36, 37, 40});
  return prefetches ? std::optional(DistanceField::PrefetchBytes) : std::nullopt;
}

constexpr uint32_t kWidestMatrixSource = 8;
constexpr uint32_t kSourceBits = 9;
constexpr uint32_t kLastVectorSource = 511;

/// Whether source 0 or 1 of a `v_mfma_*_f8f6f4`, scaled or not, starts too late for its widest form.
bool startsLate(const Words& words, uint32_t source, Target target) {
  if (target.chip != Chip::Gfx950 || words.size() < 2 ||
      !isAnyOf(words[words.size() - 2] >> 16, {0xD3AD, 0xD3AE}))
    return false;
  return (words.back() >> kSourceBits * source & kLastVectorSource) + kWidestMatrixSource - 1 >
         kLastVectorSource;
}

}  // namespace

bool isScalePrefix(uint32_t word, Target target) {
  if (target.chip == Chip::Gfx950) return word >> 16 == 0xD3AC;
  return target.chip == Chip::Gfx1250 && isAnyOf(word >> 16, {0xCC35, 0xCC3A});
}

size_t wordsInInstruction(std::u32string_view words, Target target) {
  const uint32_t word = words.front();
  if (word >> 31 == 0) return shortVectorWords(word, isGfx9(target));
  if (word >> 30 == 2) return scalarWords(word, isGfx9(target));
  if (isScalePrefix(word, target)) return 4;
  if (isGfx9(target)) return word >> 26 == 0x35 ? 1 : 2;  // only interpolation is short
  return longWordsOnGfx1250(word, words.size() > 1 ? words[1] : 0);
}

bool mayUseProgramCounter(uint32_t word, Target target) {
  const bool gfx9 = isGfx9(target);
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

Words withLlvmFillers(Words words, Target target) {
  fillUnusedBitsAsLlvm(words, target.chip);
  if (words.size() > 2 && isScalePrefix(words[0], target))
    fillUnusedBitsAsLlvm(std::span(words).subspan(2), target.chip);
  return words;
}

bool mayNameHalves(uint32_t word, Target target) {
  return !isGfx9(target) && (word >> 31 == 0 || word >> 26 == 0x35);
}

std::vector<Words> withOtherFillers(Words words, Target target) {
  constexpr uint32_t kVectorNop = 0x7E000000;
  constexpr uint32_t kThirdOpSelHi = 1 << 14;
  constexpr uint32_t kThirdSourceBits = 511 << 18;
  if (isGfx9(target) || isScalePrefix(words[0], target)) return {};
  if (words[0] == (kVectorNop | 256)) return {{kVectorNop}};
  const bool packed = words[0] >> 24 == 0xCC;
  if (words.size() < 2 || (!packed && words[0] >> 26 != 0x35) ||
      !isAnyOf(words[1] >> 18 & 511, {0, 128, 256}))
    return {};
  if (packed) words[0] |= kThirdOpSelHi;
  words[1] &= ~kThirdSourceBits;
  std::vector<Words> twins{words, words};
  twins[1][1] |= 128 << 18;
  return twins;
}

Words withLoweredSources(Words words, Target target) {
  for (const uint32_t source : {0U, 1U})
    if (startsLate(words, source, target)) words.back() -= kWidestMatrixSource << kSourceBits * source;
  return words;
}

void restoreSources(std::string& text, const Words& words, Target target) {
  size_t open = text.find('[');  // of the result
  for (uint32_t source = 0; source < 2 && !text.empty(); ++source) {
    open = text.find('[', open + 1);
    if (!startsLate(words, source, target)) continue;
    const unsigned long first = std::stoul(text.substr(open + 1)) + kWidestMatrixSource;
    const unsigned long last = std::stoul(text.substr(text.find(':', open) + 1)) + kWidestMatrixSource;
    text.replace(open, text.find(']', open) - open, fmt::format("[{}:{}", first, last));
    if (last > 255) text.clear();
  }
}

Words withMarkedDistance(Words words, Target target) {
  const std::optional<DistanceField> field = distanceFieldOf(words, target);
  if (field == DistanceField::BranchDwords) words[0] = (words[0] & 0xFFFF0000) | kMark;
  if (field == DistanceField::Literal) words[1] = kMark;
  if (field == DistanceField::PrefetchBytes) words[1] = (words[1] & 0xFF000000) | kMark;
  return words;
}

void restoreDistance(std::string& text, const Words& words, Target target) {
  const std::optional<DistanceField> field = distanceFieldOf(words, target);
  if (!field || text.empty()) return;
  const auto spell = [&](uint32_t word) {
    if (field == DistanceField::BranchDwords) return std::to_string(word & 0xFFFF);
    if (field == DistanceField::Literal) return fmt::format("{:#x}", word);
    return fmt::format("{:#x}", static_cast<int32_t>(word << 8) >> 8);
  };
  const std::string mark = spell(kMark);
  const std::string number = spell(words.back());
  size_t at = text.find(mark);
  // A decoder that spells it another way leaves the words opaque.
  if (at == std::string::npos) text.clear();
  for (; at != std::string::npos; at = text.find(mark, at + number.size()))
    text.replace(at, mark.size(), number);
}

}  // namespace asmopt
