#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/enum_set.h"

namespace asmopt {

enum class Chip : uint8_t { Gfx900, Gfx906, Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1250, Count };
using Chips = EnumSet<Chip>;

enum class Xnack : uint8_t { Unstated, On, Off };

struct Target {
  Chip chip = Chip::Gfx942;
  Xnack xnack = Xnack::Unstated;

  [[nodiscard]] constexpr bool isGfx9() const { return chip != Chip::Gfx1250; }
  bool operator==(const Target&) const = default;
};

std::string_view chipName(Chip chip);

/// Reads a target id such as `gfx942:sramecc+:xnack-`. gfx940 and gfx941 count as gfx942.
std::optional<Target> parseTargetId(std::string_view id);

/// The chip names joined by commas, for messages.
std::string supportedChips();

}  // namespace asmopt
