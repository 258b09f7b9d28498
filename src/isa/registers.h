#pragma once

#include <cstdint>
#include <string>

#include "isa/enum_set.h"

namespace asmopt {

/// One 32-bit register. All register files share one numbering.
using Reg = uint16_t;

namespace reg {
constexpr Reg kVgpr0 = 0;  // 1024 physical VGPRs
constexpr Reg kAgpr0 = 1024;
constexpr Reg kSgpr0 = 1280;  // s0..s105
constexpr Reg kVccLo = 1386;
constexpr Reg kVccHi = 1387;
constexpr Reg kTtmp0 = 1388;  // ttmp0..ttmp15
constexpr Reg kFlatScratchLo = 1404;
constexpr Reg kFlatScratchHi = 1405;
constexpr Reg kXnackMaskLo = 1406;
constexpr Reg kXnackMaskHi = 1407;
constexpr Reg kM0 = 1408;
constexpr Reg kExecLo = 1416;
constexpr Reg kExecHi = 1417;
constexpr Reg kScc = 1424;
constexpr Reg kMode = 1432;
constexpr Reg kCount = 1440;
}  // namespace reg

constexpr Reg kVgprsPerBank = 256;

/// `Sgpr` also covers ttmp, flat_scratch and xnack_mask.
enum class RegFile : uint8_t { Vgpr, Agpr, Sgpr, Vcc, M0, Exec, Scc, Mode, Count };
using RegFiles = EnumSet<RegFile>;

constexpr RegFile fileOf(Reg unit) {
  if (unit < reg::kAgpr0) return RegFile::Vgpr;
  if (unit < reg::kSgpr0) return RegFile::Agpr;
  if (unit == reg::kVccLo || unit == reg::kVccHi) return RegFile::Vcc;
  if (unit < reg::kM0) return RegFile::Sgpr;
  if (unit < reg::kExecLo) return RegFile::M0;
  if (unit < reg::kScc) return RegFile::Exec;
  return unit < reg::kMode ? RegFile::Scc : RegFile::Mode;
}

struct RegRange {
  Reg first = 0;
  uint16_t count = 0;

  [[nodiscard]] constexpr Reg end() const { return static_cast<Reg>(first + count); }
  [[nodiscard]] constexpr RegFile file() const { return fileOf(first); }
  [[nodiscard]] constexpr bool isVector() const { return first < reg::kSgpr0; }
  [[nodiscard]] constexpr bool overlaps(RegRange other) const {
    return first < other.end() && other.first < end();
  }
  [[nodiscard]] constexpr bool contains(RegRange other) const {
    return first <= other.first && other.end() <= end();
  }
  auto operator<=>(const RegRange&) const = default;
};

constexpr RegRange kScc{reg::kScc, 1};

/// The assembler's spelling, with physical VGPR numbers: `v[300:303]`, `vcc_lo`.
std::string registerName(RegRange range);

}  // namespace asmopt
