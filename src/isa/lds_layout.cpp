#include "isa/lds_layout.h"

#include <algorithm>
#include <bit>

#include "isa/table/name_patterns.h"

namespace asmopt {

// Source: the ISA guides, "Data Share Operations" and "Memory Buffer Load to LDS".
LdsForm ldsFormOf(std::string_view mnemonic, unsigned dwords, bool isFillByM0) {
  const auto whole = static_cast<uint8_t>(4 * dwords);
  if (isFillByM0) return {whole, 0, std::bit_ceil(whole)};
  if (matches("ds_append ds_consume ds_ordered_count ds_*_barrier_* *_src2_* ds_cmp* ds_mskor* ds_wrap* "
              "ds_cond* *xchg2* *xchg_2addr* buffer_*",
              mnemonic))
    return {};
  if (matches("*_addtid_*", mnemonic)) return {4, 0, 4};
  if (matches("ds_read2* ds_write2* *_2addr_*", mnemonic)) {
    const auto half = static_cast<uint8_t>(whole / 2);
    return {half, static_cast<uint16_t>(matches("*st64* *_stride64_*", mnemonic) ? 64 * half : half)};
  }
  if (matches("*_tr* ds_pk_*", mnemonic)) return {whole};
  if (matches("*_b8* *_u8* *_i8*", mnemonic)) return {1};
  return {matches("*_b16* *_u16* *_i16*", mnemonic) ? uint8_t{2} : whole};
}

// The two scattered patterns, and gfx950's use of 32 banks for some widths, were measured by pyhip and
// HipKittens. Elsewhere a phase is taken to be as many neighbouring lanes as fill the banks once.
LdsPhases ldsPhasesOf(Chip chip, unsigned bytes, bool writes) {
  constexpr std::array<uint8_t, 8> kEightPhases{0, 1, 2, 3, 1, 0, 3, 2};  // by four lanes
  constexpr std::array<uint8_t, 8> kFourPhases{0, 1, 1, 0, 1, 0, 0, 1};
  const bool isGfx950 = chip == Chip::Gfx950;
  const bool hasEight = !writes && ((chip == Chip::Gfx942 && bytes == 16) || (isGfx950 && bytes == 12));
  const bool hasFour = !writes && isGfx950 && bytes == 16;
  LdsPhases phases{isGfx950 && (writes || hasEight) ? uint8_t{32} : kChips[chip].ldsBanks};
  const unsigned lanesPerPhase = phases.banks * 4 / std::bit_ceil(std::max(bytes, 4U));
  for (unsigned lane = 0; lane < phases.phaseOfLane.size(); ++lane) {
    phases.phaseOfLane[lane] = static_cast<uint8_t>(hasEight  ? kEightPhases[lane % 32 / 4] + lane / 32 * 4
                                                    : hasFour ? kFourPhases[lane % 32 / 4] + lane / 32 * 2
                                                              : lane / lanesPerPhase);
  }
  return phases;
}

// Source: the CDNA5 ISA guide, 10.11.
std::optional<TensorTile> tensorTileOf(const std::array<uint32_t, 5>& words) {
  const auto bit = [&words](unsigned index) { return (words[0] >> index & 1) != 0; };
  const uint64_t rows = std::max(words[4] & 0xffff, 1U);
  const uint64_t bytes = (uint64_t{words[3] >> 16} << (words[0] >> 16 & 3)) * rows;
  if (bit(19) || words[4] >> 16 > 1 || bytes == 0 || bytes > UINT32_MAX) return std::nullopt;
  const auto size = static_cast<uint32_t>(bytes);
  if (!bit(20)) return TensorTile{size, size, 0, bit(18)};
  return TensorTile{size, 8U << (words[0] >> 22 & 7), 4 * ((words[0] >> 25) + 1), bit(18)};
}

}  // namespace asmopt
