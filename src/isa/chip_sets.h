// Groups of chips, as the rule tables name them.
#pragma once

#include "isa/chip.h"

namespace asmopt {

constexpr Chips kGfx908{Chip::Gfx908};
constexpr Chips kGfx90a{Chip::Gfx90a};
constexpr Chips kGfx942{Chip::Gfx942};
constexpr Chips kGfx950{Chip::Gfx950};
constexpr Chips kGfx1250{Chip::Gfx1250};

constexpr Chips kUpTo908{Chip::Gfx900, Chip::Gfx906, Chip::Gfx908};
constexpr Chips kUpTo90a = kUpTo908 | kGfx90a;
// These stay within gfx9.
constexpr Chips kFrom942 = kGfx942 | kGfx950;
constexpr Chips kFrom90a = kGfx90a | kFrom942;
constexpr Chips kFrom908 = kGfx908 | kFrom90a;
constexpr Chips kGfx9 = kUpTo90a | kFrom942;
constexpr Chips kAll = kGfx9 | kGfx1250;

}  // namespace asmopt
