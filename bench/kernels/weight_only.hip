// A GEMM of f16 inputs with 4-bit weights, which are widened and scaled on their way into LDS.
#include "device.h"

using Inputs = Tile<128, 64>;
using Weights = Tile<256, 64>;

DEVICE Chunk widen(unsigned packed, Half scale) {
  constexpr unsigned kBiased = 0x64006400;  // 1024 in both halves, whose last bit is worth 1
  Vector<unsigned, 4> pairs;
  UNROLLED for (unsigned pair = 0; pair < 4; ++pair) pairs[pair] =
      (packed >> 4 * pair & 0x000f000f) | kBiased;
  return (__builtin_bit_cast(Chunk, pairs) - Half{1032}) * scale;
}

KERNEL weight_only(const Half* __restrict a, const unsigned* __restrict packed, const Half* __restrict scales,
                   float* __restrict out, unsigned n, unsigned k) {
  SHARED Inputs inputs;
  SHARED Weights weights;
  Quarter<128, 256> quarter;
  ROLLED for (unsigned step = 0; step < k; step += 64) {
    UNROLLED for (unsigned part = 0; part < Inputs::kShare; ++part) inputs.put(
        part, *(const Chunk*)(a + (groupY() * 128 + Inputs::rowOf(part)) * k + step + Inputs::column()));
    UNROLLED for (unsigned part = 0; part < Weights::kShare; ++part) {
      const unsigned row = groupX() * 256 + Weights::rowOf(part);
      weights.put(part,
                  widen(packed[(row * k + step + Weights::column()) / 8], scales[(row * k + step) / 64]));
    }
    syncThreads();
    quarter.add(inputs, weights);
    syncThreads();
  }
  quarter.store(out, n);
}
