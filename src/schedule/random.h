#pragma once

#include <cstdint>

namespace asmopt {

/// SplitMix64. The standard distributions differ between libraries, and output must not.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint32_t below(uint32_t limit) {
    uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return static_cast<uint32_t>((value >> 32) * limit >> 32);
  }
  int between(int least, int most) {
    return least + static_cast<int>(below(static_cast<uint32_t>(most - least + 1)));
  }

 private:
  uint64_t state_;
};

}  // namespace asmopt
