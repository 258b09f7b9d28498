#include "parsers/words/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "ir/lines.h"
#include "isa/encoding/word_formats.h"
#include "parsers/language/line_scanner.h"
#include "parsers/words/llvm_mc.h"

namespace asmopt {
namespace {

constexpr std::string_view kBanner = "file format elf64-amdgpu";
constexpr std::string_view kSectionHeading = "Disassembly of section ";
constexpr uint64_t kKernelAlignment = 256;

struct Line {
  enum class Kind : uint8_t { Other, Section, Symbol, Instruction, Continuation, Gap };

  std::string_view text;  // without its line ending
  Kind kind = Kind::Other;
  std::string_view subject;  // the name, or the instruction
  uint64_t address = 0;
  Words words;
  bool asWords = false;
  bool continued = false;  // it has taken the words of the lines that objdump misread after it
};

std::optional<uint64_t> takeHex(std::string_view& text, size_t fewestDigits) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  const auto digits = static_cast<size_t>(end - text.data());
  if (error != std::errc() || digits < fewestDigits) return std::nullopt;
  text.remove_prefix(digits);
  return value;
}

Line readLine(std::string_view text) {
  Line line{.text = text};
  std::string_view rest = lex::trimmed(text);
  if (rest.starts_with(kSectionHeading) && rest.ends_with(':')) {
    line.kind = Line::Kind::Section;
    line.subject = rest.substr(kSectionHeading.size(), rest.size() - kSectionHeading.size() - 1);
  } else if (rest == "...") {
    line.kind = Line::Kind::Gap;
  } else if (rest.ends_with(">:")) {
    line.address = takeHex(rest, 8).value_or(0);
    if (!lex::accept(rest, '<')) return line;
    line.kind = Line::Kind::Symbol;
    line.subject = rest.substr(0, rest.size() - 2);
  } else {
    // The comment can follow `/*v300*/` with no space, so it is found by the space after it.
    for (size_t at = rest.find("// "); at != std::string_view::npos && at > 0;
         at = rest.find("// ", at + 1)) {
      std::string_view comment = rest.substr(at + 3);
      const std::optional<uint64_t> address = takeHex(comment, 12);
      if (!address || !lex::accept(comment, ':')) continue;
      while (const auto word = takeHex(comment = lex::trimmed(comment), 8))
        line.words += static_cast<char32_t>(*word);
      line.kind = Line::Kind::Instruction;
      line.subject = lex::trimmed(rest.substr(0, at));
      line.address = *address;
      break;
    }
  }
  return line;
}

std::string_view takeLine(std::string_view& text) {
  return withoutLineEnding(lex::take(text, firstLine(text).size()));
}

/// The banner holds the path of the code object, which often names the chip.
std::optional<Target> chipInPath(std::string_view banner) {
  std::optional<Target> found;
  for (size_t at = banner.find("gfx"); at != std::string_view::npos; at = banner.find("gfx", at + 1)) {
    const auto named = parseTargetId(banner.substr(at, banner.find_first_not_of("0123456789a", at + 3) - at));
    if (!named || (found && found != named)) return std::nullopt;
    found = named;
  }
  return found;
}

/// The label that a branch or call names, if it names one.
std::string_view labelOperand(std::string_view code) {
  if (!code.starts_with("s_branch") && !code.starts_with("s_cbranch") && !code.starts_with("s_call"))
    return {};
  const std::string_view last = code.substr(code.find_last_of(" \t") + 1);
  return last.empty() || lex::isDigit(last.front()) || last.ends_with(']') ? std::string_view() : last;
}

class Translator {
 public:
  Translator(Source& source, std::string_view listing, const std::string& fileName,
             const ParseOptions& options)
      : source_(source), fileName_(fileName), options_(options) {
    while (!listing.empty()) lines_.push_back(readLine(takeLine(listing)));
    std::optional<Target> target = options.target;
    const auto banner = std::ranges::find_if(lines_, [](const Line& line) { return isBanner(line.text); });
    if (!target && banner != lines_.end()) target = chipInPath(banner->text);
    if (!target) {
      throw InputError("a listing does not name its chip, so give --mcpu with one of " + supportedChips(),
                       {{.file = fileName}});
    }
    target_ = *target;
  }

  static bool isBanner(std::string_view line) { return lex::trimmed(line).ends_with(kBanner); }

  std::string run() {
    for (const Line& line : lines_)
      if (line.kind == Line::Kind::Symbol) symbols_.try_emplace(line.subject, &line);
    findMisreadLines();
    findLinesThatDiffer();
    if (!options_.target)
      emit(fmt::format(".amdgcn_target \"amdgcn-amd-amdhsa--{}\"", chipName(target_.chip)));
    for (const Line& line : lines_) {
      number_ = static_cast<uint32_t>(&line - lines_.data() + 1);
      translate(line);
    }
    return std::move(text_);
  }

 private:
  /// After a word that it cannot decode, objdump reads the rest of that instruction as others.
  void findMisreadLines() {
    Words words;
    for (const Line& line : lines_) words += line.words;
    size_t at = 0;
    size_t instructionEnd = 0;
    Line* first = nullptr;
    for (Line& line : lines_) {
      if (line.kind == Line::Kind::Symbol || line.kind == Line::Kind::Gap) instructionEnd = at;
      const size_t begin = std::exchange(at, at + line.words.size());
      if (line.words.empty()) continue;
      const bool startsInstruction = instructionEnd == begin;
      // A scale prefix that is listed on its own stays so, unless objdump refused its matrix instruction.
      const bool dataFollows = &line != &lines_.back() && (&line)[1].subject.starts_with('.');
      if (startsInstruction && line.words.size() == 2 && isScalePrefix(line.words[0], target_) &&
          !dataFollows)
        instructionEnd = at;
      while (instructionEnd < at)
        instructionEnd += wordsInInstruction(std::u32string_view(words).substr(instructionEnd), target_);
      line.asWords = !startsInstruction || instructionEnd != at || line.subject.starts_with('.');
      if (startsInstruction) {
        first = &line;
      } else {
        first->words += std::exchange(line.words, {});
        first->continued = true;
        line.kind = Line::Kind::Continuation;
      }
    }
  }

  void findLinesThatDiffer() {
    std::unordered_map<std::string_view, size_t> ids;
    std::vector<std::string_view> texts;
    std::vector<Line*> checked;
    for (Line& line : lines_) {
      if (line.words.empty() || line.asWords) continue;
      if (const std::string_view label = labelOperand(line.subject); !label.empty()) {
        // Each function numbers its labels afresh under --symbolize-operands.
        const uint64_t target =
            line.address + 4 + static_cast<uint64_t>(4 * static_cast<int16_t>(line.words[0]));
        const auto symbol = symbols_.find(label);
        line.asWords =
            symbol == symbols_.end() || (symbol->second->address != target && symbol->second->address != 0);
        if (!line.subject.starts_with("s_call")) branchTargets_.insert(target);
        continue;
      }
      if (ids.try_emplace(line.subject, texts.size()).second) texts.push_back(line.subject);
      checked.push_back(&line);
    }
    LlvmMc assembler(options_.llvmMc, target_.chip);
    const std::vector<Words> encodings = assembler.encode(
        texts, options_.realTrue16 && target_.has(Feature::RegisterHalves) ? Halves::On : Halves::Off);
    if (!assembler.trouble().empty()) {
      if (!options_.rewritesListing) return;
      throw InputError(
          "some lines of a listing do not assemble to their words, and finding them takes llvm-mc, but " +
              assembler.trouble(),
          {{.file = fileName_}});
    }
    for (Line* line : checked) line->asWords = encodings[ids[line->subject]] != line->words;
  }

  void emit(std::string_view line) {
    text_.append(line).append(source_.lineEnding);
    source_.listingLines.push_back(std::max(number_, 1U));
  }

  void translateSymbol(const Line& line) {
    if (symbols_.at(line.subject) != &line) return emit(fmt::format("// {}", line.text));
    const bool plain = std::ranges::all_of(line.subject, lex::isNameChar) && !line.subject.empty();
    // Where the first function has lost its symbol, objdump shows the section's name, which is taken.
    const std::string_view suffix = line.subject == section_ ? "_start" : "";
    const std::string name = fmt::format("{0}{1}{2}{0}", plain ? "" : "\"", line.subject, suffix);
    const bool madeByTool = line.subject.starts_with("label_") || branchTargets_.contains(line.address);
    if (!hasCode_ || (!runsOn_ && !madeByTool)) {
      if (suffix.empty()) emit(fmt::format(".globl {}", name));
      emit(fmt::format(".type {},@function", name));
      if (line.address % kKernelAlignment == 0 && (line.address - firstAddress_) % kKernelAlignment == 0)
        emit(".p2align 8");
    }
    emit(name + ":");
  }

  void translateInstruction(const Line& line) {
    if (!std::exchange(hasCode_, true)) firstAddress_ = line.address;
    nextAddress_ = line.address + 4 * line.words.size();
    const std::string_view code = line.subject;
    if (!code.starts_with("s_nop") && !code.starts_with('.')) {
      runsOn_ = !code.starts_with("s_endpgm") && !code.starts_with("s_code_end") &&
                !code.starts_with("s_setpc") && !code.starts_with("s_set_pc") &&
                !code.starts_with("s_branch");
    }
    if (!line.continued && (!line.asWords || code.starts_with('.'))) return emit(line.text);
    const std::vector<uint32_t> words(line.words.begin(), line.words.end());
    emit(fmt::format("\t.long {:#010x}  // {}", fmt::join(words, ", "),
                     line.continued ? fmt::format("{:012X}", line.address) : plainCode(code)));
  }

  /// `...` stands for zeros, up to the next address that is shown.
  void translateGap() {
    const auto next = std::find_if(lines_.begin() + number_, lines_.end(),
                                   [](const Line& later) { return later.kind != Line::Kind::Other; });
    const bool known = next != lines_.end() && next->address > nextAddress_;
    emit(known ? fmt::format("\t.zero {}", next->address - nextAddress_) : "\t// ...");
  }

  void translate(const Line& line) {
    const std::string_view code = lex::trimmed(line.text);
    if (line.kind == Line::Kind::Section) {
      section_ = line.subject;
      inCode_ = line.subject.starts_with(".text");
      hasCode_ = false;
      firstAddress_ = 0;
      if (inCode_)
        return emit(line.subject == ".text" ? ".text" : fmt::format(".section {},\"ax\"", line.subject));
    }
    if (code.starts_with(".amdhsa_kernel")) {
      emit(".pushsection .rodata");
      emit(".p2align 6");
    }
    if (code.starts_with(".amdhsa_") || code == ".end_amdhsa_kernel") return translateDescriptor(line, code);
    if (isBanner(code) || (!inCode_ && !code.empty())) return emit(fmt::format("// {}", line.text));
    switch (line.kind) {
      case Line::Kind::Symbol: return translateSymbol(line);
      case Line::Kind::Instruction: return translateInstruction(line);
      case Line::Kind::Continuation: return;
      case Line::Kind::Gap: return translateGap();
      default: return emit(line.text);
    }
  }

  /// `objdump -D` prints two fields that the assembler refuses.
  void translateDescriptor(const Line& line, std::string_view code) {
    constexpr std::string_view kSgprs = ".amdhsa_next_free_sgpr ";
    const RegisterFile& file = target_.info().sgprs;
    int sgprs = 0;
    if (code.starts_with(kSgprs))
      std::from_chars(code.data() + kSgprs.size(), code.data() + code.size(), sgprs);
    if (file.granule > 1 && sgprs > file.perWave) return emit(fmt::format("\t{}{}", kSgprs, file.perWave));
    emit(code.starts_with(".amdhsa_reserve_xnack_mask") ? fmt::format("// {}", line.text)
                                                        : std::string(line.text));
    if (code == ".end_amdhsa_kernel") emit(".popsection");
  }

  Source& source_;
  const std::string& fileName_;
  const ParseOptions& options_;
  Target target_;
  std::vector<Line> lines_;
  std::map<std::string_view, const Line*> symbols_;  // the first of each name
  std::set<uint64_t> branchTargets_;

  std::string text_;
  uint32_t number_ = 0;
  std::string_view section_ = ".text";
  bool inCode_ = true;
  bool hasCode_ = false;
  bool runsOn_ = false;
  uint64_t firstAddress_ = 0;
  uint64_t nextAddress_ = 0;
};

}  // namespace

bool isListing(std::string_view text) {
  std::string_view first;
  while (!text.empty() && first.empty()) first = lex::trimmed(takeLine(text));
  if (scanLine(first).hasComment && first.find(":\t" + std::string(kBanner)) == std::string_view::npos)
    return false;
  if (first.starts_with("//") || first.starts_with(';') || first.starts_with('#')) return false;
  const Line::Kind kind = readLine(first).kind;
  return Translator::isBanner(first) || kind == Line::Kind::Section || kind == Line::Kind::Symbol;
}

std::string_view translateListing(Source& source, std::string_view listing, const std::string& fileName,
                                  const ParseOptions& options) {
  source.listing = listing;
  return source.buffers.emplace_back(Translator(source, listing, fileName, options).run());
}

}  // namespace asmopt
