#pragma once

#include <cstdint>
#include <iterator>

namespace asmopt::trust {

/// Stirs `value` into `hash`, with SplitMix64's finalizer.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  uint64_t bits = (hash ^ hash << 7) + (value + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// The same numbers for a seed with any standard library, which <random>'s distributions do not promise.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(mix(seed, 0)) {}

  int below(int limit) { return static_cast<int>(mix(seed_, ++drawn_) % static_cast<uint64_t>(limit)); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) < chance; }
  template <typename Range>
  const auto& pick(const Range& range) {
    return *std::next(std::begin(range), below(static_cast<int>(std::size(range))));
  }

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

}  // namespace asmopt::trust
