#include "isa/constants.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace asmopt {
namespace {

uint64_t shortRealBits(double value, int fractionBits) {
  const int bias = (1 << (14 - fractionBits)) - 1;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (value == 0) return sign;
  const int exponent = std::clamp(std::ilogb(value), 1 - bias, bias + 1);
  // The leading one of a normal number carries into the exponent field.
  const double significand =
      std::min(std::nearbyint(std::ldexp(std::abs(value), fractionBits - exponent)), 65536.0);
  const uint64_t infinity = static_cast<uint64_t>(2 * bias + 1) << fractionBits;
  return sign | std::min(infinity, (static_cast<uint64_t>(exponent + bias - 1) << fractionBits) +
                                       static_cast<uint64_t>(significand));
}

}  // namespace

uint64_t realBits(double value, ConstantType type) {
  switch (type) {
    case ConstantType::Bits64:
    case ConstantType::Float64: return std::bit_cast<uint64_t>(value);
    case ConstantType::Bits32:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
      // The inline code for 1/(2 pi) is cut off, not rounded.
    case ConstantType::BrainFloat16:
      return realBits(value, ConstantType::Bits32) == 0x3e22f983 ? 0x3e22 : shortRealBits(value, 7);
    default: return shortRealBits(value, 10);
  }
}

unsigned bitWidth(ConstantType type) {
  if (type == ConstantType::Bits64 || type == ConstantType::Float64) return 64;
  return type == ConstantType::Bits32 ? 32 : 16;
}

bool isInlineReal(uint64_t bits, ConstantType type) {
  // 1/(2 pi), which has no negative twin, then 0.5; each later power of two adds one to the exponent.
  struct Reals {
    uint64_t inverseTwoPi;
    uint64_t half;
    unsigned fractionBits;
  };
  Reals reals{0x3118, 0x3800, 10};
  if (type == ConstantType::BrainFloat16) reals = {0x3e22, 0x3f00, 7};
  if (type == ConstantType::Bits32) reals = {0x3e22f983, 0x3f000000, 23};
  if (bitWidth(type) == 64) reals = {0x3fc45f306dc9c882, 0x3fe0000000000000, 52};
  const uint64_t aboveHalf = (bits & ~(uint64_t{1} << (bitWidth(type) - 1))) - reals.half;
  return bits == reals.inverseTwoPi || (aboveHalf & ~(uint64_t{3} << reals.fractionBits)) == 0;
}

bool isInlineConstant(uint64_t bits, ConstantType type) {
  const unsigned spare = 64 - bitWidth(type);
  return isInlineInteger(static_cast<int64_t>(bits << spare) >> spare) ||
         isInlineReal(bits << spare >> spare, type);
}

}  // namespace asmopt
