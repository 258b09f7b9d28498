// A 3 by 3 convolution over NHWC images, as a GEMM. Loads beyond the border are masked off.
#include "device.h"

using Pixels = Tile<128, 64>;
using Filters = Tile<128, 64>;

KERNEL convolution(const Half* __restrict image, const Half* __restrict weights, float* __restrict out,
                   unsigned width, unsigned channels, unsigned filters) {
  SHARED Pixels pixels;
  SHARED Filters taps;
  Quarter<128, 128> quarter;
  ROLLED for (unsigned step = 0; step < 9 * channels; step += 64) {
    const unsigned tap = step / 64 % 9;
    const unsigned channel = step / 576 * 64 + Pixels::column();
    UNROLLED for (unsigned part = 0; part < Pixels::kShare; ++part) {
      const unsigned x = Pixels::rowOf(part) + tap % 3 - 1;
      Chunk chunk = {};
      if (x < width) chunk = *(const Chunk*)(image + ((groupY() + tap / 3) * width + x) * channels + channel);
      pixels.put(part, chunk);
      taps.put(part, *(const Chunk*)(weights + (groupX() * 128 + Filters::rowOf(part)) * 9 * channels + step +
                                     Filters::column()));
    }
    syncThreads();
    quarter.add(pixels, taps);
    syncThreads();
  }
  quarter.store(out, filters);
}
