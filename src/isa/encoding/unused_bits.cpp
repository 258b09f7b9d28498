#include "isa/encoding/unused_bits.h"

#include <array>
#include <cstdint>

namespace asmopt {
namespace {

/// Bits count through the first two words, as in the guides.
constexpr uint64_t field(unsigned high, unsigned low) { return (uint64_t{2} << high) - (uint64_t{1} << low); }

struct UnusedBits {
  Chip chip;
  uint32_t opcodeMask;  // of the first word
  uint32_t opcode;
  uint64_t unused;
  uint64_t llvmValue;
};

constexpr uint32_t kPackedOpcode = 0xFFFF0000;
constexpr uint32_t kTensorOpcodes = 0xFC3F8000;  // the load and the store
constexpr uint64_t kThirdSource = field(58, 50);
constexpr uint64_t kThirdSourceIsV0 = uint64_t{256} << 50;

constexpr auto kUnusedBits = std::to_array<UnusedBits>({
    // The scale prefix of an MFMA has two sources, so the third, and its op_sel and op_sel_hi, are unused.
    // Source: class VOP3PXe in LLVM's VOPInstructions.td.
    {Chip::Gfx950, kPackedOpcode, 0xD3AC0000, field(14, 13) | kThirdSource, 0},
    // The same for a WMMA's two prefixes, where bits 13 and 14 are the reuse hints. Source: LLVM pull 167777.
    {Chip::Gfx1250, kPackedOpcode, 0xCC350000, kThirdSource, kThirdSourceIsV0},
    {Chip::Gfx1250, kPackedOpcode, 0xCC3A0000, kThirdSource, kThirdSourceIsV0},
    // v_wmma_f32_32x16x128_f4: the top bit of B's type. The opcode fixes the type as FP4 (CDNA5 ISA guide,
    // table 43), and LLVM's value, 7, names none.
    {Chip::Gfx1250, kPackedOpcode, 0xCC880000, field(14, 14), field(14, 14)},
    // Tensor operations: DIM, DMASK and VADDR4. Source: CDNA5 ISA guide, table 61.
    {Chip::Gfx1250, kTensorOpcodes, 0xD0310000, field(2, 0) | field(25, 22) | field(63, 56),
     1 | 1 << 22 | uint64_t{0x7C} << 56},
});

}  // namespace

void fillUnusedBitsAsLlvm(std::span<char32_t> words, Chip chip) {
  if (words.size() < 2) return;
  for (const UnusedBits& row : kUnusedBits) {
    if (row.chip != chip || (words[0] & row.opcodeMask) != row.opcode) continue;
    const uint64_t bits = ((uint64_t{words[1]} << 32 | words[0]) & ~row.unused) | row.llvmValue;
    words[0] = static_cast<char32_t>(bits);
    words[1] = static_cast<char32_t>(bits >> 32);
  }
}

}  // namespace asmopt
