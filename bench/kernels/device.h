// What these kernels need of a device library, so that they compile without ROCm.
#pragma once

#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared, aligned(16)))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(kThreads, kThreads))) void

template <typename Element, int kCount>
using Vector = Element __attribute__((ext_vector_type(kCount)));
using Half = _Float16;
using Chunk = Vector<Half, 8>;  // 16 bytes

#ifdef __gfx1250__
constexpr unsigned kWave = 32;
#else
constexpr unsigned kWave = 64;
#endif
constexpr unsigned kThreads = 4 * kWave;
constexpr unsigned kSumWords = 256 / kWave;   // a lane's part of a 16 by 16 tile
constexpr unsigned kLaneDepth = 512 / kWave;  // and of a row of 32
using Sum = Vector<float, kSumWords>;
using Fragment = Vector<Half, kLaneDepth>;

DEVICE unsigned threadIndex() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE unsigned laneIndex() { return threadIndex() % kWave; }
DEVICE unsigned waveIndex() { return threadIndex() / kWave; }
DEVICE unsigned groupX() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE unsigned groupY() { return __builtin_amdgcn_workgroup_id_y(); }

DEVICE void syncThreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/// A 16 by 16 tile, over a depth of 32.
DEVICE Sum multiplyAdd(Fragment a, Fragment b, Sum sum) {
#if defined(__gfx1250__)
  using Raw = __fp16 __attribute__((vector_size(32)));
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(false, (Raw)a, false, (Raw)b, 0, sum, false, false);
#elif defined(__gfx950__)
  return __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, sum, 0, 0, 0);
#else
  sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a.lo, b.lo, sum, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x16f16(a.hi, b.hi, sum, 0, 0, 0);
#endif
}

/// Rows of `kDepth` halves in LDS, padded against bank conflicts. Each thread stages `kShare` chunks of it.
template <unsigned kRows, unsigned kDepth>
struct Tile {
  static constexpr unsigned kChunksPerRow = kDepth / 8;
  static constexpr unsigned kShare = kRows * kChunksPerRow / kThreads;

  Half rows[kRows][kDepth + 8];

  static DEVICE unsigned rowOf(unsigned part) { return (part * kThreads + threadIndex()) / kChunksPerRow; }
  static DEVICE unsigned column() { return threadIndex() % kChunksPerRow * 8; }
  DEVICE void put(unsigned part, Chunk chunk) { *(Chunk*)&rows[rowOf(part)][column()] = chunk; }
  DEVICE Fragment fragment(unsigned row, unsigned depth) const {
    Fragment found;
    __builtin_memcpy(
        &found,
        __builtin_assume_aligned(&rows[row + laneIndex() % 16][depth + laneIndex() / 16 * kLaneDepth], 16),
        sizeof found);
    return found;
  }
};

/// The four waves each take a quarter of the product of two tiles.
template <unsigned kRows, unsigned kColumns>
struct Quarter {
  static constexpr unsigned kDown = kRows / 32;
  static constexpr unsigned kAcross = kColumns / 32;

  Sum sums[kDown][kAcross] = {};

  template <unsigned kDepth>
  DEVICE void add(const Tile<kRows, kDepth>& a, const Tile<kColumns, kDepth>& b) {
    UNROLLED for (unsigned depth = 0; depth < kDepth; depth += 32) {
      UNROLLED for (unsigned i = 0; i < kDown; ++i) {
        UNROLLED for (unsigned j = 0; j < kAcross; ++j) {
          sums[i][j] = multiplyAdd(b.fragment(waveIndex() % 2 * kColumns / 2 + 16 * j, depth),
                                   a.fragment(waveIndex() / 2 * kRows / 2 + 16 * i, depth), sums[i][j]);
        }
      }
    }
  }

  DEVICE void store(float* out, unsigned pitch) const {
    out += (groupY() * kRows + waveIndex() / 2 * kRows / 2 + laneIndex() % 16) * pitch + groupX() * kColumns +
           waveIndex() % 2 * kColumns / 2 + laneIndex() / 16 * kSumWords;
    UNROLLED for (unsigned i = 0; i < kDown; ++i) {
      UNROLLED for (unsigned j = 0; j < kAcross; ++j) * (Sum*)(out + 16 * i * pitch + 16 * j) = sums[i][j];
    }
  }
};
