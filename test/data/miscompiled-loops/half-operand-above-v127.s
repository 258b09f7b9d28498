// why: In gfx1250's 32-bit encodings a 16-bit operand reaches only v0 to v127, also when it is spelled without .l or .h (LLVM's VGPR_32_Lo128). -O3 gives it v130 and exits 0.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.text
.globl k
.p2align 8
.type k,@function
k:
    s_load_b128 s[4:7], s[0:1], 0x0
    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v130, v0
    v_mov_b32 v3, 0
    s_mov_b32 s8, 64
    s_wait_kmcnt 0
.Lloop:
    v_mov_b32 v2, v130
    v_cvt_f32_f16_e32 v4, v2
    v_add_f32 v3, v4, v3
    v_add_nc_u32 v130, 3, v130
    s_sub_co_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_cbranch_scc1 .Lloop
    global_store_b32 v1, v3, s[6:7]
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 32
    .amdhsa_next_free_vgpr 144
    .amdhsa_next_free_sgpr 24
    .amdhsa_wavefront_size32 1
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 30
    .vgpr_count: 144
    .max_flat_workgroup_size: 32
    .reqd_workgroup_size: [32, 1, 1]
...
.end_amdgpu_metadata
