// The user's llvm-mc, as a decoder and encoder of single instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/encoding/word_formats.h"

namespace asmopt {

/// Whether 16-bit operands are spelled as halves of registers, such as `v0.h`: LLVM's `real-true16`.
enum class Halves : bool { Off, On };

class LlvmMc {
 public:
  /// `choice` is `ParseOptions::llvmMc`. Throws InputError if it names a program that is not there.
  LlvmMc(const std::string& choice, Chip chip);

  /// The text of each encoding, or an empty one if it does not decode or does not encode back to itself.
  /// Answers are kept for the process, so the program runs only for what it has not seen.
  std::vector<std::string> decode(std::span<const Words> encodings, Halves halves);

  /// The encoding of each instruction, or an empty one if it does not assemble.
  std::vector<Words> encode(std::span<const std::string_view> instructions, Halves halves);

  /// Why no answers came; empty if they did.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }
  [[nodiscard]] const std::string& program() const { return program_; }

 private:
  std::optional<std::string> run(const char* mode, Halves halves, const std::string& input);

  std::string program_;
  Chip chip_;
  std::string trouble_;
};

}  // namespace asmopt
