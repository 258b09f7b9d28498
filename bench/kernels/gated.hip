// silu(A G^T) * (A U^T), as in a gated feed-forward layer. Nothing is loaded ahead.
#include "device.h"

using Inputs = Tile<128, 64>;
using Weights = Tile<128, 64>;

KERNEL gated(const Half* __restrict a, const Half* __restrict gate, const Half* __restrict up,
             float* __restrict out, unsigned n, unsigned k) {
  SHARED Inputs inputs;
  SHARED Weights gates;
  SHARED Weights ups;
  Quarter<128, 128> opened;
  Quarter<128, 128> raised;
  ROLLED for (unsigned step = 0; step < k; step += 64) {
    UNROLLED for (unsigned part = 0; part < Inputs::kShare; ++part) {
      const unsigned offset = Inputs::rowOf(part) * k + step + Inputs::column();
      inputs.put(part, *(const Chunk*)(a + groupY() * 128 * k + offset));
      gates.put(part, *(const Chunk*)(gate + groupX() * 128 * k + offset));
      ups.put(part, *(const Chunk*)(up + groupX() * 128 * k + offset));
    }
    syncThreads();
    opened.add(inputs, gates);
    raised.add(inputs, ups);
    syncThreads();
  }
  UNROLLED for (unsigned tile = 0; tile < 16; ++tile) {
    UNROLLED for (unsigned word = 0; word < kSumWords; ++word) {
      const float x = opened.sums[tile / 4][tile % 4][word];
      raised.sums[tile / 4][tile % 4][word] *= x * __builtin_amdgcn_rcpf(1 + __builtin_amdgcn_exp2f(-x));
    }
  }
  raised.store(out, n);
}
