// Declarations, alignment, data and `.exchange`: the part of ItemBuilder that reads directives.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "isa/encoding/word_formats.h"
#include "parsers/item_builder.h"
#include "parsers/kernels.h"
#include "parsers/language/line_scanner.h"
#include "parsers/language/source_files.h"
#include "parsers/limits.h"

namespace asmopt {
namespace {

using lex::isOneOf;

/// The size of one operand of a data directive, or 0 for any other directive.
uint64_t bytesPerValue(std::string_view name) {
  if (name == ".byte" || name == ".dc.b") return 1;
  if (isOneOf(name, {".short", ".value", ".2byte", ".hword", ".dc.w", ".dc"})) return 2;
  if (isOneOf(name, {".long", ".int", ".4byte", ".dc.l", ".float", ".single"})) return 4;
  if (isOneOf(name, {".quad", ".8byte", ".double"})) return 8;
  return name == ".octa" ? 16 : 0;
}

constexpr int64_t kNotConstant = INT64_MIN;

/// Up to three constants, any of which may be left out or depend on an address.
std::array<std::optional<int64_t>, 3> readConstants(std::string_view text, SymbolTable& symbols) {
  std::array<std::optional<int64_t>, 3> constants;
  for (std::optional<int64_t>& constant : constants) {
    lex::skipSpace(text);
    if (!text.empty() && text.front() != ',') {
      const Value value = symbols.readValue(text);
      constant = value.isConstant() ? value.number : kNotConstant;
    }
    if (!lex::accept(text, ',')) break;
  }
  lex::expectEnd(text);
  return constants;
}

/// False only if the operands of a directive such as `.byte` are whole words, none of which can be a branch.
bool valuesMayBranch(std::string_view text, uint64_t bytesEach, SymbolTable& symbols, Target target) {
  uint32_t word = 0;
  uint64_t bytes = 0;
  do {
    const Value value = symbols.readValue(text);
    if (!value.isConstant() || bytesEach > sizeof(value.number)) return true;
    for (uint64_t byte = 0; byte < bytesEach; ++byte) {
      word = word >> 8 | static_cast<uint32_t>(static_cast<uint64_t>(value.number) >> 8 * byte) << 24;
      if (++bytes % 4 == 0 && mayUseProgramCounter(word, target)) return true;
    }
  } while (lex::accept(text, ','));
  return bytes % 4 != 0;
}

RegRange readVgprs(std::string_view& text, SymbolTable& symbols) {
  lex::skipSpace(text);
  const char* at = text.data();
  const std::string_view name = lex::takeName(text);
  int64_t first = -1;
  int64_t last = -1;
  if (name == "v" && lex::accept(text, '[')) {
    last = first = symbols.readConstant(text);
    if (lex::accept(text, ':')) last = symbols.readConstant(text);
    if (!lex::accept(text, ']')) throw SyntaxError("expected `]`", text.data());
  } else if (name.size() > 1 && name.size() < 6 && name[0] == 'v' &&
             std::ranges::all_of(name.substr(1), lex::isDigit)) {
    last = first = std::stoi(std::string(name.substr(1)));
  }
  if (first < 0 || last < first || last >= reg::kAgpr0)
    throw SyntaxError("expected VGPRs, such as `v8` or `v[8:11]`", at);
  return {static_cast<Reg>(first), static_cast<uint16_t>(last - first + 1)};
}

}  // namespace

bool ItemBuilder::readDeclaration(std::string_view name, std::string_view operands) {
  const auto declared = [&]() -> Declaration& {
    return draft_.declarations[std::string(lex::takeSymbol(operands))];
  };
  if (name == ".amdhsa_kernel") {
    // Here alone, LLVM prints a name such as `größe` without its quotes.
    std::string_view rest = operands;
    while (!rest.empty() && (lex::isNameChar(rest.front()) || static_cast<unsigned char>(rest.front()) > 127))
      rest.remove_prefix(1);
    const bool isBare = rest.size() < operands.size() && lex::trimmed(rest).empty();
    describedKernel_ = isBare ? &draft_.declarations[std::string(lex::trimmed(operands))] : &declared();
    describedKernel_->kernel = true;
    openDescriptor_ = statement();
    if (sections_[place_.section].isCode) addBoundary({.bytes = 64});
  } else if (name == ".end_amdhsa_kernel") {
    if (openDescriptor_ != kNone) describedKernel_->descriptor.end = statement();
    openDescriptor_ = kNone;
  } else if (openDescriptor_ != kNone && name.starts_with(".amdhsa_")) {
    const std::string_view code = source_.statements.back().code();
    describedKernel_->descriptor.all.push_back(
        readSetting(draft_, name, statement(), code.substr(name.size())));
  } else if (name == ".amdgpu_hsa_kernel") {
    declared().kernel = true;
  } else if (name == ".type") {
    Declaration& declaration = declared();
    const std::string type = lex::lowerCase(operands);
    declaration.function = type.find("func") != std::string::npos;
    declaration.object = type.find("object") != std::string::npos;
  } else if (name == ".globl" || name == ".global") {
    do declared().global = true;
    while (lex::accept(operands, ','));
  } else {
    return isOneOf(name, {".size",
                          ".protected",
                          ".hidden",
                          ".internal",
                          ".weak",
                          ".weakref",
                          ".local",
                          ".extern",
                          ".ident",
                          ".addrsig",
                          ".addrsig_sym",
                          ".comm",
                          ".lcomm",
                          ".symver",
                          ".print",
                          ".warning",
                          ".amdgpu_lds",
                          ".amdhsa_code_object_version",
                          ".amdgpu_metadata",
                          ".cg_profile",
                          ".line",
                          ".macros_on",
                          ".version"});
  }
  return true;
}

bool ItemBuilder::readAlignment(std::string_view name, std::string_view operands) {
  const bool power = name.starts_with(".p2align");
  if (!power && !name.starts_with(".balign") && name != ".align" && name != ".align32") return false;
  const auto constants = readConstants(operands, symbols_);
  const int64_t given = constants.back() == kNotConstant ? -1 : constants.front().value_or(-1);
  constexpr int64_t kLargestPower = 31;
  if (given < 0 || given > (power ? kLargestPower : int64_t{1} << kLargestPower) ||
      (!power && std::popcount(static_cast<uint64_t>(given)) > 1)) {
    throw SyntaxError(power ? "expected a constant from 0 to 31" : "expected a power of two",
                      operands.data());
  }
  const int64_t most = constants.back().value_or(0);
  addBoundary({.alignment = static_cast<uint64_t>(power ? int64_t{1} << given : std::max<int64_t>(given, 1)),
               .maxPadding = most > 0 ? static_cast<uint64_t>(most) : Extent::kUnknown});
  return true;
}

bool ItemBuilder::readData(std::string_view name, std::string_view operands) {
  if (isOneOf(name, {".long", ".int", ".4byte", ".dc.l"})) {
    readWords(operands);
    return true;
  }
  uint64_t bytes = Extent::kUnknown;
  bool padding = false;
  bool mayBranch = name != ".org";
  const Target target = draft_.program.target;
  if (const uint64_t each = bytesPerValue(name)) {
    bytes = operands.empty() ? 0 : each * static_cast<uint64_t>(std::ranges::count(operands, ',') + 1);
    if (bytes != 0 && !isOneOf(name, {".float", ".single", ".double", ".octa"}))
      mayBranch = valuesMayBranch(operands, each, symbols_, target);
  } else if (isOneOf(name, {".fill", ".space", ".skip", ".zero"})) {
    const auto [count, size, value] = readConstants(operands, symbols_);
    const int64_t width = name == ".fill" ? std::clamp<int64_t>(size.value_or(1), 0, 8) : 1;
    constexpr int64_t kNop = 0xBF800000;
    constexpr int64_t kCodeEnd = 0xBF9F0000;
    if (count != kNotConstant && size != kNotConstant && value != kNotConstant) {
      bytes = static_cast<uint64_t>(std::clamp<int64_t>(count.value_or(0), 0, INT32_MAX) * width);
      padding = width == 4 && (value == kNop || value == kCodeEnd);
    }
    mayBranch =
        value == kNotConstant || mayUseProgramCounter(static_cast<uint32_t>(value.value_or(0)), target);
  } else if (!isOneOf(name, {".ascii", ".asciz", ".string", ".org", ".incbin", ".uleb128", ".sleb128",
                             ".base64"}) &&
             !name.starts_with(".dcb") && !name.starts_with(".ds.")) {
    return false;
  }
  if (name == ".org") draft_.lastOrg = statement();
  if (mayBranch) draft_.dataThatMayBranch.insert(statement());
  if (padding || bytes == 0) {
    addBoundary({.bytes = bytes});
  } else {
    addOpaque(bytes, fmt::format("`{}` in code is not decoded; only `.long` is", name));
  }
  return true;
}

/// A file that is not there yet is the assembler's to report.
void ItemBuilder::noteBinaryFile(std::string_view operands) {
  const std::string& includer = source_.files[source_.scopes[source_.textScopeOf(statement())].file].name;
  const auto path = findInclude(lex::unescaped(lex::takeQuoted(operands)), options_.includeDirs, includer);
  if (path && std::ranges::find(source_.binaryFiles, *path) == source_.binaryFiles.end())
    source_.binaryFiles.push_back(*path);
}

void ItemBuilder::noteNamesInData(std::string_view name, std::string_view operands) {
  const std::string& section = sections_[place_.section].name;
  if (bytesPerValue(name) == 0 || section.starts_with(".debug") || section == ".eh_frame") return;
  while (!operands.empty()) {
    const std::string_view word = lex::takeName(operands);
    if (word.empty()) operands.remove_prefix(1);
    if (!word.empty() && !lex::isDigit(word.front()) && draft_.namesInData.size() < limits::kItems)
      draft_.namesInData.emplace(word);
  }
}

/// Cuts the statement into one for each operand.
void ItemBuilder::readWords(std::string_view operands) {
  const Statement whole = source_.statements.back();
  const auto offsetOf = [&] { return whole.codeEnd - static_cast<uint32_t>(operands.size()); };
  for (uint32_t begin = 0; !operands.empty();) {
    Statement& word = source_.statements.back();
    word.kind = StatementKind::Word;
    word.codeBegin = offsetOf() - begin;
    symbols_.beginStatement(statement(), operands.data(), true);
    const Value value = symbols_.readValue(operands);
    const uint32_t end = offsetOf();
    word.codeEnd = end - begin;
    if (value.isConstant()) {
      if (value.number < INT32_MIN || value.number > UINT32_MAX)
        throw SyntaxError("this value does not fit in 32 bits", word.code().data());
      if (draft_.program.items.size() + source_.words.size() >= limits::kItems)
        throw SyntaxError(fmt::format("more than {} instructions and labels", limits::kItems), nullptr);
      source_.words.emplace_back(statement(), static_cast<uint32_t>(value.number));
      needChip(nullptr);
    } else {
      add(makeItem(ItemKind::Opaque, statement())).sizeBytes = 4;
      draft_.opaqueReasons[statement()] = "the value of this word is not known on its line";
    }
    if (!lex::accept(operands, ',')) break;
    lex::skipSpace(operands);
    if (operands.empty()) throw SyntaxError("expected a value after the comma", operands.data());
    word.size = end - begin;
    begin = end;
    Statement next = whole;
    next.start += begin;
    next.size -= begin;
    next.startsLine = false;
    source_.statements.push_back(next);
  }
  lex::expectEnd(operands);
}

void ItemBuilder::readExchange(std::string_view operands) {
  needChip(nullptr);
  Exchange exchange{.tile = readVgprs(operands, symbols_)};
  for (lex::accept(operands, ','); !lex::trimmed(operands).empty(); lex::accept(operands, ',')) {
    const std::string_view key = lex::takeSymbol(operands);
    if (key == "skip") {
      exchange.skip = true;
    } else if (!isOneOf(key, {"wave", "mi", "unpack"}) || !lex::accept(operands, '=')) {
      throw SyntaxError("expected `wave=`, `mi=`, `unpack=` or `skip`", key.data());
    } else if (key == "unpack") {
      exchange.unpack = readVgprs(operands, symbols_);
      if (exchange.unpack.count != 1) throw SyntaxError("`unpack=` takes one VGPR", key.data());
    } else {
      const int64_t value = symbols_.readConstant(operands);
      const bool wave = key == "wave";
      if (value != 32 && value != (wave ? 64 : 16))
        throw SyntaxError(wave ? "`wave` must be 32 or 64" : "`mi` must be 16 or 32", key.data());
      (wave ? exchange.wave : exchange.mi) = static_cast<uint32_t>(value);
    }
  }
  if (exchange.wave == 0 || exchange.mi == 0)
    throw SyntaxError("`.exchange` needs `wave=` and `mi=`, as in `.exchange v[8:11], wave=64, mi=16`",
                      nullptr);
  source_.statements.back().kind = StatementKind::Instruction;
  Instruction& item = add(makeItem(ItemKind::Exchange, statement()));
  item.target = static_cast<uint32_t>(draft_.program.exchanges.size());
  const bool unpacks = exchange.unpack.count > 0;
  if (unpacks || !exchange.skip)
    item.addOperand({.regs = exchange.tile, .role = Role::Result, .read = !unpacks, .written = true});
  if (unpacks) item.addOperand({.regs = exchange.unpack, .read = true});
  draft_.program.exchanges.push_back(exchange);
}

}  // namespace asmopt
