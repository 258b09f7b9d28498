// What a code object says in bits that depend on the chip: its header, kernel descriptors and addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/encoding/word_formats.h"

namespace asmopt {

/// The target id, with its features, that an ELF header's flags name. Empty for a chip that is not supported.
std::string targetIdOfElfFlags(uint32_t flags);

constexpr size_t kDescriptorBytes = 64;
/// Where a descriptor holds the 64-bit distance from itself to its kernel.
constexpr size_t kDescriptorEntryOffset = 16;
constexpr uint64_t kKernelAlignmentBytes = 256;

struct DescriptorField {
  std::string_view directive;
  uint32_t value;
};

/// The directives that assemble to the descriptor. Register counts are as allocated, so rounded up.
std::vector<DescriptorField> readDescriptor(std::string_view bytes, Target target);

/// `s_nop 0`, which the assembler aligns code with.
constexpr uint32_t kAlignmentWord = 0xBF800000;

/// Whether an assembler or a linker puts the word between functions.
bool isPaddingWord(uint32_t word);

/// What LLVM aligns the end of the code to, before the padding that keeps a prefetch inside of it.
uint64_t instructionCacheLineBytes(Target target);

bool readsProgramCounter(uint32_t word, Target target);

/// A distance that is added to the program counter in the way LLVM forms the address of a symbol.
struct PcRelativeAddress {
  int64_t distance;  // from the end of the first instruction
  /// The low half of the distance is in the third word. The high one follows it if `whole`, else it is in the
  /// fifth.
  bool whole;
};

/// `words` start with an instruction that `readsProgramCounter`.
std::optional<PcRelativeAddress> readPcRelativeAddress(std::u32string_view words, Target target);

}  // namespace asmopt
