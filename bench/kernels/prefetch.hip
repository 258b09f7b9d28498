// A GEMM with two LDS buffers, as textbooks write it: the next tile is fetched only if there is one.
#include "device.h"

using Panel = Tile<192, 32>;

KERNEL prefetch(const Half* __restrict a, const Half* __restrict b, float* __restrict out, unsigned n,
                unsigned k) {
  SHARED Panel left[2];
  SHARED Panel right[2];
  Quarter<192, 192> quarter;
  Chunk staged[2][Panel::kShare];
  const auto fetch = [&](unsigned step) {
    UNROLLED for (unsigned part = 0; part < Panel::kShare; ++part) {
      staged[0][part] =
          *(const Chunk*)(a + (groupY() * 192 + Panel::rowOf(part)) * k + step + Panel::column());
      staged[1][part] =
          *(const Chunk*)(b + (groupX() * 192 + Panel::rowOf(part)) * k + step + Panel::column());
    }
  };
  fetch(0);
  ROLLED for (unsigned step = 0; step < k; step += 32) {
    const unsigned buffer = step / 32 % 2;
    UNROLLED for (unsigned part = 0; part < Panel::kShare; ++part) {
      left[buffer].put(part, staged[0][part]);
      right[buffer].put(part, staged[1][part]);
    }
    syncThreads();
    if (step + 32 < k) fetch(step + 32);
    quarter.add(left[buffer], right[buffer]);
  }
  quarter.store(out, n);
}
