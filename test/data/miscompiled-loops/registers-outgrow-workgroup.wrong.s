// rejected by same-launch
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.globl k
.p2align 8
.type k,@function
k:
    s_load_dwordx4 s[4:7], s[0:1], 0x0
    v_lshlrev_b32 v1, 4, v0
    v_mov_b32 v2, v1
    s_mov_b32 s8, 64
    s_waitcnt lgkmcnt(0)
    .set r, 8
    .rept 62
    global_load_dwordx4 v[r:r+3], v1, s[4:5] offset:r*16
    .set r, r + 4
    .endr
    ds_read_b128 v[4:7], v2
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    ds_read_b128 a[0:3], v2 offset:16384
    v_xor_b32 v2, 0x8000, v2
    s_waitcnt vmcnt(0)
    s_cbranch_scc0 .Lloop_epilogue
.Lloop:
    s_waitcnt lgkmcnt(1)
    v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]
    ds_read_b128 v[4:7], v2
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_waitcnt lgkmcnt(1)
    v_mfma_f32_16x16x16_f16 v[8:11], a[0:1], a[2:3], v[8:11]
    ds_read_b128 a[0:3], v2 offset:16384
    v_xor_b32 v2, 0x8000, v2
    s_cbranch_scc1 .Lloop
.Lloop_epilogue:
    s_waitcnt lgkmcnt(0)
    v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]
    v_mfma_f32_16x16x16_f16 v[8:11], a[0:1], a[2:3], v[8:11]
    s_nop 6
    .set r, 8
    .rept 62
    global_store_dwordx4 v1, v[r:r+3], s[6:7] offset:r*16
    .set r, r + 4
    .endr
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 32
    .amdhsa_next_free_vgpr 260
    .amdhsa_next_free_sgpr 24
    .amdhsa_accum_offset 256
    .amdhsa_group_segment_fixed_size 65536
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 65536
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 30
    .vgpr_count: 260
    .max_flat_workgroup_size: 1024
...
.end_amdgpu_metadata
