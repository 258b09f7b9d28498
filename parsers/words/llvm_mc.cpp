#include "parsers/words/llvm_mc.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <mutex>
#include <unordered_map>

#include "ir/source.h"
#include "parsers/language/line_scanner.h"
#include "support/location.h"
#include "support/programs.h"

namespace asmopt {
namespace {

/// An `s_nop` that no program has. It closes each question, so an answer that lacks it was cut short.
constexpr std::string_view kLastText = "_last:\ns_nop 0x7e5d\n";
constexpr std::string_view kLastEncoding = "[0x5d,0x7e,0x80,0xbf]";

/// Calls `visit` with the code of each line of llvm-mc's output, and its encoding if it shows a complete one.
template <typename Visit>
void forEachLine(std::string_view output, Visit visit) {
  constexpr std::string_view kMark = "; encoding: [";
  for (; !output.empty(); lex::take(output, 1)) {
    std::string_view line = lex::take(output, output.find('\n'));
    const std::string_view code = lex::trimmed(lex::take(line, line.find(kMark)));
    lex::take(line, kMark.size());
    Words encoding;
    unsigned bytes = 0;
    for (; line.size() >= 5 && line.starts_with("0x"); line.remove_prefix(5), ++bytes) {
      uint32_t byte = 0;
      std::from_chars(line.data() + 2, line.data() + 4, byte, 16);
      if (bytes % 4 == 0) encoding += U'\0';
      encoding.back() |= byte << (8 * (bytes % 4));
    }
    visit(code, bytes % 4 == 0 && lex::trimmed(line).empty() ? encoding : Words());
  }
}

}  // namespace

LlvmMc::LlvmMc(const std::string& choice, Chip chip) : chip_(chip) {
  if (choice == "none") {
    trouble_ = "the decoder is turned off";
    return;
  }
  program_ = choice.empty() ? findLlvmTool("llvm-mc") : findProgram(choice);
  if (program_.empty() && !choice.empty())
    throw InputError(fmt::format("cannot run the decoder `{}`", choice));
  if (program_.empty())
    trouble_ = fmt::format("there is no llvm-mc {}; name one with --llvm-mc", kLlvmToolPlaces);
}

std::optional<std::string> LlvmMc::run(const char* mode, Halves halves, const std::string& input) {
  std::vector<std::string> words{program_, "-triple=amdgcn-amd-amdhsa",
                                 fmt::format("-mcpu={}", chipName(chip_)), mode, "--show-encoding"};
  if (halves == Halves::On) words.emplace_back("-mattr=+real-true16");
  ProgramRun ran = runProgram(words, input);
  // Status 1 may say that some instruction was refused, or that the disk is full.
  const size_t last = ran.out.rfind(kLastEncoding);
  if (ran.status > 1 || last == std::string::npos) {
    const std::string_view said =
        lex::trimmed(std::string_view(ran.err).substr(0, ran.err.find_last_not_of('\n') + 1));
    trouble_ = fmt::format("{} failed with status {}{}{}", program_, ran.status, said.empty() ? "" : ": ",
                           said.substr(said.rfind('\n') + 1));
  }
  if (ran.err.find("not a recognized processor") != std::string::npos)
    trouble_ = fmt::format("{} does not know {}; name a newer one with --llvm-mc", program_, chipName(chip_));
  if (!trouble_.empty()) return std::nullopt;
  ran.out.resize(ran.out.rfind('\n', last) + 1);
  return std::move(ran.out);
}

std::vector<std::string> LlvmMc::decode(std::span<const Words> encodings, Halves halves) {
  using Answers = std::unordered_map<Words, std::string>;
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Chip, Halves>, Answers> cache;
  std::vector<std::string> texts(encodings.size());
  if (!trouble_.empty()) return texts;

  std::unique_lock lock(mutex);
  Answers& answers = cache[{program_, chip_, halves}];
  std::string input;
  for (const Words& encoding : encodings) {
    if (answers.contains(encoding)) continue;
    // Brackets keep a refused word from shifting those after it.
    input += '[';
    for (const uint32_t word : encoding)
      input += fmt::format("{} {} {} {} ", word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24);
    input += "]\n";
  }
  if (!input.empty()) {
    lock.unlock();
    const std::optional<std::string> output = run("--disassemble", halves, input.append(kLastEncoding));
    if (!output) return texts;
    lock.lock();
    // The encoding shown is made anew from the decoded instruction, so only what encodes back is found.
    forEachLine(*output, [&](std::string_view code, const Words& encoding) {
      const bool valid = lex::lowerCase(code).find("invalid") == std::string::npos;
      if (valid && !encoding.empty()) answers.try_emplace(encoding, plainCode(code));
    });
  }
  for (size_t i = 0; i < encodings.size(); ++i) texts[i] = answers[encodings[i]];
  return texts;
}

std::vector<Words> LlvmMc::encode(std::span<const std::string_view> instructions, Halves halves) {
  std::vector<Words> encodings(instructions.size());
  if (!trouble_.empty()) return encodings;
  std::string input;
  for (size_t i = 0; i < instructions.size(); ++i) input += fmt::format("_{}:\n{}\n", i, instructions[i]);
  size_t index = 0;
  forEachLine(run("--assemble", halves, input.append(kLastText)).value_or(""),
              [&](std::string_view code, const Words& encoding) {
                if (code.starts_with('_')) std::from_chars(code.data() + 1, code.data() + code.size(), index);
                if (index < encodings.size()) encodings[index] += encoding;
              });
  return encodings;
}

}  // namespace asmopt
