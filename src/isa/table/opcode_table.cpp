#include "isa/table/opcode_table.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <deque>
#include <mutex>

namespace asmopt {
namespace {

struct NameRow {
  std::string_view name;
  std::string_view meanings;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): the generated rows decide the sizes.
constexpr NameRow kNames[] = {
#include "isa/table/opcode_names.inc"
};
constexpr std::string_view kForms[] = {
#include "isa/table/opcode_forms.inc"
};
// NOLINTEND(modernize-avoid-c-arrays)
constexpr size_t kNameCount = std::size(kNames);

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

bool takePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<unsigned> takeNumber(std::string_view& text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

Encoding decodeEncoding(std::string_view word) {
  constexpr EnumArray<Encoding, std::string_view> kWords{
      {"sop",    "sopp",    "smem",    "e32", "e64",   "vop3p", "sdwa", "dpp",  "e64_dpp", "vopd_x",
       "vopd_y", "vopd3_x", "vopd3_y", "ds",  "mubuf", "mtbuf", "mimg", "flat", "tensor",  "exp"}};
  return static_cast<Encoding>(std::ranges::find(kWords, word) - kWords.begin());
}

RegRange hiddenRegister(std::string_view name, Chip chip) {
  const uint16_t maskWidth = chip == Chip::Gfx1250 ? 1 : 2;
  if (name == "exec") return {reg::kExecLo, maskWidth};
  if (name == "vcc") return {reg::kVccLo, maskWidth};
  if (name == "flat_scratch") return {reg::kFlatScratchLo, 2};
  if (name == "scc") return {reg::kScc, 1};
  return {name == "m0" ? reg::kM0 : reg::kMode, 1};
}

Slot decodeSlot(std::string_view text, Chip chip) {
  Slot slot;
  const std::string_view use = takeUntil(text, ':');
  slot.written = use.ends_with("out");
  slot.read = use != "out";
  if (slot.written) slot.role = Role::Result;
  if (use == "addr") slot.role = Role::Address;
  if (use == "data") slot.role = Role::Data;

  constexpr std::string_view kKindLetters = "vaskiocm";
  for (; !text.empty() && kKindLetters.find(text[0]) != std::string_view::npos; text.remove_prefix(1))
    slot.kinds.add(static_cast<OperandKind>(kKindLetters.find(text[0])));
  if (slot.kinds.has(OperandKind::Vcc)) slot.fixed = hiddenRegister("vcc", chip);

  uint64_t widths = 0;
  while (const std::optional<unsigned> width = takeNumber(text)) {
    widths |= uint64_t{1} << *width;
    takePrefix(text, ",");
  }
  if (widths != 0) slot.widths = widths;

  if (takePrefix(text, "/64")) slot.type = ConstantType::Bits64;
  if (takePrefix(text, "/f16")) slot.type = ConstantType::Float16;
  if (takePrefix(text, "/bf16")) slot.type = ConstantType::BrainFloat16;
  takePrefix(text, "/32");
  if (takePrefix(text, "@")) slot.bank = static_cast<BankField>(std::string_view("012d").find(text[0]));
  if (const size_t limit = text.find('<'); limit != std::string_view::npos) {
    text.remove_prefix(limit + 1);
    slot.reach = static_cast<uint16_t>(takeNumber(text).value_or(0));
  }
  slot.even = text.find('%') != std::string_view::npos;
  slot.optional = text.ends_with('?');
  return slot;
}

Form decodeForm(std::string_view text, Chip chip) {
  Form form;
  form.encoding = decodeEncoding(takeUntil(text, ' '));
  form.sizeBytes = static_cast<uint8_t>(takeNumber(text).value_or(0));
  constexpr std::array<std::pair<std::string_view, Trait>, 6> kFlags{{{"load", Trait::Load},
                                                                      {"early-clobber", Trait::EarlyClobber},
                                                                      {"store", Trait::Store},
                                                                      {"trans", Trait::Trans},
                                                                      {"dgemm", Trait::Dgemm},
                                                                      {"xdl", Trait::Xdl}}};
  while (!text.empty()) {
    std::string_view word = takeUntil(text, ' ');
    if (word.find(':') != std::string_view::npos) {
      form.slots.push_back(decodeSlot(word, chip));
    } else if (const bool read = takePrefix(word, "reads-"); read || takePrefix(word, "writes-")) {
      form.hidden.push_back(
          {.fixed = hiddenRegister(word, chip), .role = Role::Hidden, .read = read, .written = !read});
    } else if (takePrefix(word, "bus-")) {
      form.constantBus = static_cast<uint8_t>(takeNumber(word).value_or(0));
    }
    if (word == "half-result") form.quirks.add(Quirk::HalfResult);
    if (word == "zeroes-high") form.quirks.add(Quirk::ZeroesHighHalf);
    for (const auto& [flag, trait] : kFlags)
      if (word == flag) form.traits.add(trait);
  }
  return form;
}

/// The part of a row that is about `chip`; empty if the chip lacks the mnemonic.
std::string_view meaningOn(Chip chip, std::string_view meanings) {
  const auto chipNamed = [](std::string_view number) {
    constexpr auto kEach = allOf<Chip>();
    return *std::ranges::find_if(kEach, [&](Chip each) { return chipName(each).substr(3) == number; });
  };
  while (!meanings.empty()) {
    std::string_view meaning = takeUntil(meanings, ';');
    takePrefix(meaning, " ");
    std::string_view run = takeUntil(meaning, ':');
    const Chip first = chipNamed(takeUntil(run, '-'));
    if (first <= chip && chip <= (run.empty() ? first : chipNamed(run))) return meaning.substr(1);
  }
  return {};
}

size_t rowOf(std::string_view name) {
  // Remembers the row that each hash led to last, which spares nearly every search.
  static std::array<std::atomic<uint16_t>, 4096> guesses;
  std::atomic<uint16_t>& guess = guesses[std::hash<std::string_view>{}(name) % guesses.size()];
  if (const size_t row = guess.load(std::memory_order_relaxed); kNames[row].name == name) return row;
  const auto row =
      static_cast<size_t>(std::ranges::lower_bound(kNames, name, {}, &NameRow::name) - std::begin(kNames));
  if (row == kNameCount || kNames[row].name != name) return kNameCount;
  guess.store(static_cast<uint16_t>(row), std::memory_order_relaxed);
  return row;
}

struct DecodedMnemonic {
  std::vector<Form> forms;
  std::deque<OpcodeInfo> opcodes;
};

size_t requiredOperands(const Form& form) {
  return static_cast<size_t>(std::ranges::count_if(
      form.slots, [](const Slot& slot) { return !slot.optional && !slot.kinds.has(OperandKind::Vcc); }));
}

void decodeMnemonic(DecodedMnemonic& decoded, std::string_view name, std::string_view formNumbers,
                    Chip chip) {
  Encodings encodings;
  size_t fewestOperands = SIZE_MAX;
  while (const std::optional<unsigned> number = takeNumber(formNumbers)) {
    Form& form = decoded.forms.emplace_back(decodeForm(kForms[*number], chip));
    applyCorrections(form, name, chip);
    encodings.add(form.encoding);
    fewestOperands = std::min(fewestOperands, requiredOperands(form));
    takePrefix(formNumbers, " ");
  }
  for (Form& form : decoded.forms) {
    const auto known = std::ranges::find(decoded.opcodes, form.encoding, &OpcodeInfo::encoding);
    const uint64_t hash = mixHash(hashWord(name), static_cast<uint64_t>(form.encoding));
    form.opcode = known != decoded.opcodes.end()
                      ? &*known
                      : &decoded.opcodes.emplace_back(
                            OpcodeInfo{name, form.encoding, hash, decoded.forms, encodings, fewestOperands});
  }
}

}  // namespace

Encodings takeEncodingSuffix(std::string_view& mnemonic) {
  const auto take = [&mnemonic](std::string_view suffix) {
    const bool found = mnemonic.ends_with(suffix);
    if (found) mnemonic.remove_suffix(suffix.size());
    return found;
  };
  if (take("_e32")) return {Encoding::E32};
  if (take("_e64")) return {Encoding::E64, Encoding::Vop3p, Encoding::E64Dpp};
  if (take("_sdwa")) return {Encoding::Sdwa};
  if (!take("_dpp")) return {};
  return take("_e64") ? Encodings{Encoding::E64Dpp} : Encodings{Encoding::Dpp, Encoding::E64Dpp};
}

const OpcodeInfo* findBareOpcode(Chip chip, std::string_view mnemonic) {
  static EnumArray<Chip, std::array<std::atomic<const OpcodeInfo*>, kNameCount>> cache;
  size_t row = rowOf(mnemonic);
  if (row == kNameCount) return nullptr;
  std::atomic<const OpcodeInfo*>& cached = cache[chip][row];
  if (const OpcodeInfo* opcode = cached.load(std::memory_order_acquire)) return opcode;

  std::string_view meaning = meaningOn(chip, kNames[row].meanings);
  if (meaning.empty()) return nullptr;
  if (const bool isAlias = meaning[0] > '9'; isAlias) {
    row = rowOf(meaning);
    meaning = meaningOn(chip, kNames[row].meanings);
  }
  static std::mutex mutex;
  static std::deque<DecodedMnemonic> decoded;
  const std::scoped_lock lock(mutex);
  if (cache[chip][row] == nullptr) {
    decodeMnemonic(decoded.emplace_back(), kNames[row].name, meaning, chip);
    cache[chip][row] = &decoded.back().opcodes.front();
  }
  return cached = cache[chip][row].load();
}

const OpcodeInfo* findOpcode(Chip chip, std::string_view mnemonic) {
  takeEncodingSuffix(mnemonic);
  return findBareOpcode(chip, mnemonic);
}

std::string_view mnemonicOf(const OpcodeInfo& opcode) { return opcode.mnemonic; }

std::vector<std::string_view> allMnemonics() {
  std::vector<std::string_view> names(kNameCount);
  std::ranges::transform(kNames, names.begin(), &NameRow::name);
  return names;
}

}  // namespace asmopt
