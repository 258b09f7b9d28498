// y += a * x over blocks of 1024 floats, for one workgroup of 256 lanes.
// Arguments: const float* x, float* y, float a, unsigned blocks (at least 1).
// There is no wait in this file: rocm-asm-opt adds them.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.include "saxpy.inc"

.text
.globl saxpy
.p2align 8
.type saxpy,@function
saxpy:
  s_load_dwordx4 s[sX:sY+1], s[0:1], 0
  s_load_dwordx2 s[sScale:sBlocks], s[0:1], 16
  v_lshlrev_b32 v[vOffset], 4, v0
next_block:
  global_load_dwordx4 v[vX:vX+3], v[vOffset], s[sX:sX+1]
  global_load_dwordx4 v[vY:vY+3], v[vOffset], s[sY:sY+1]
  multiply_add vY, vX
  global_store_dwordx4 v[vOffset], v[vY:vY+3], s[sY:sY+1]
  v_add_u32 v[vOffset], BLOCK_BYTES, v[vOffset]
  s_sub_u32 s[sBlocks], s[sBlocks], 1
  s_cmp_lg_u32 s[sBlocks], 0
  s_cbranch_scc1 next_block
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel saxpy
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 24
  .amdhsa_next_free_sgpr 10
  .amdhsa_next_free_vgpr 12
  .amdhsa_accum_offset 12
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: saxpy
    .symbol: saxpy.kd
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 256
    .sgpr_count: 16
    .vgpr_count: 12
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 16, .size: 4, .value_kind: by_value}
      - {.offset: 20, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata
