// Causal attention with heads of 64. Only the tiles on the diagonal are masked. V comes transposed.
#include "device.h"

constexpr unsigned kHead = 64;
constexpr unsigned kKeys = 64;
constexpr unsigned kBlocks = 2;  // of 16 queries, in each wave
using Panel = Tile<64, 64>;

/// Over the lanes that hold one query.
template <typename Combine>
DEVICE float acrossLanes(float own, Combine combine) {
  UNROLLED for (unsigned distance = 16; distance < kWave; distance *= 2) {
    const int other =
        __builtin_amdgcn_ds_bpermute(4 * (laneIndex() ^ distance), __builtin_bit_cast(int, own));
    own = combine(own, __builtin_bit_cast(float, other));
  }
  return own;
}

KERNEL causal_attention(const Half* __restrict q, const Half* __restrict k, const Half* __restrict v,
                        float* __restrict out, unsigned length) {
  SHARED Panel keys;
  SHARED Panel values;
  const unsigned first = groupX() * 128;
  const unsigned query = first + waveIndex() * 32 + laneIndex() % 16;
  Fragment queries[kBlocks][2];
  Sum mixed[kBlocks][4] = {};
  float top[kBlocks] = {-1e30F, -1e30F};
  float total[kBlocks] = {};
  UNROLLED for (unsigned at = 0; at < 2 * kBlocks; ++at) queries[at / 2][at % 2] =
      *(const Fragment*)(q + (query + at / 2 * 16) * kHead + at % 2 * 32 + laneIndex() / 16 * kLaneDepth);

  ROLLED for (unsigned key = 0; key < length; key += kKeys) {
    UNROLLED for (unsigned part = 0; part < Panel::kShare; ++part) {
      keys.put(part, *(const Chunk*)(k + (key + Panel::rowOf(part)) * kHead + Panel::column()));
      values.put(part, *(const Chunk*)(v + Panel::rowOf(part) * length + key + Panel::column()));
    }
    syncThreads();
    Sum scores[kBlocks][4] = {};
    UNROLLED for (unsigned at = 0; at < 8 * kBlocks; ++at) scores[at % 2][at / 2 % 4] = multiplyAdd(
        keys.fragment(at / 2 % 4 * 16, at / 8 * 32), queries[at % 2][at / 8], scores[at % 2][at / 2 % 4]);
    if (key + kKeys > first) {
      UNROLLED for (unsigned at = 0; at < 4 * kBlocks * kSumWords; ++at) {
        const unsigned block = at / (4 * kSumWords), tile = at / kSumWords % 4, word = at % kSumWords;
        if (key + 16 * tile + laneIndex() / 16 * kSumWords + word > query + 16 * block)
          scores[block][tile][word] = -1e30F;
      }
    }
    UNROLLED for (unsigned block = 0; block < kBlocks; ++block) {
      float most = top[block];
      UNROLLED for (unsigned at = 0; at < 4 * kSumWords; ++at) most =
          __builtin_fmaxf(most, scores[block][at / kSumWords][at % kSumWords]);
      most = acrossLanes(most, [](float one, float other) { return __builtin_fmaxf(one, other); });
      const float fade = __builtin_amdgcn_exp2f(top[block] - most);
      top[block] = most;
      total[block] *= fade;
      Fragment weights[2];
      UNROLLED for (unsigned at = 0; at < 4 * kSumWords; ++at) {
        const float weight = __builtin_amdgcn_exp2f(scores[block][at / kSumWords][at % kSumWords] - most);
        total[block] += weight;
        weights[at / kLaneDepth][at % kLaneDepth] = static_cast<Half>(weight);
      }
      UNROLLED for (unsigned tile = 0; tile < 4; ++tile) {
        mixed[block][tile] =
            multiplyAdd(values.fragment(16 * tile, 0), weights[0], mixed[block][tile] * fade);
        mixed[block][tile] = multiplyAdd(values.fragment(16 * tile, 32), weights[1], mixed[block][tile]);
      }
    }
    syncThreads();
  }
  UNROLLED for (unsigned block = 0; block < kBlocks; ++block) {
    const float scale =
        __builtin_amdgcn_rcpf(acrossLanes(total[block], [](float one, float other) { return one + other; }));
    UNROLLED for (unsigned tile = 0; tile < 4; ++tile) *
        (Sum*)(out + (query + 16 * block) * kHead + 16 * tile + laneIndex() / 16 * kSumWords) =
        mixed[block][tile] * scale;
  }
}
