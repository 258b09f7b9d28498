// One wave multiplies a 16 x K strip of A by a K x 64 strip of B on gfx942. Both are stored in the order
// in which the lanes read them. The file needs no ROCm header, so that plain clang compiles it.
using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Float4 = float __attribute__((ext_vector_type(4)));

constexpr int kLanes = 64;
constexpr int kTiles = 4;
constexpr int kSteps = 4;  // per trip, so K is 64 * trips

extern "C" __attribute__((global, amdgpu_flat_work_group_size(kLanes, kLanes))) void strip_gemm(
    const Half4* a, const Half4* b, Float4* c, int trips) {
  const unsigned lane = __builtin_amdgcn_workitem_id_x();
  Float4 sums[kTiles] = {};
  for (int trip = 0; trip < trips; ++trip) {
    for (int step = 0; step < kSteps; ++step, a += kLanes) {
      for (int tile = 0; tile < kTiles; ++tile, b += kLanes)
        sums[tile] = __builtin_amdgcn_mfma_f32_16x16x16f16(a[lane], b[lane], sums[tile], 0, 0, 0);
    }
  }
  for (int tile = 0; tile < kTiles; ++tile) c[tile * kLanes + lane] = sums[tile];
}
