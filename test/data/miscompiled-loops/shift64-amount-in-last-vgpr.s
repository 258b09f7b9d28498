// why: On gfx90a a 64-bit shift goes wrong if its amount is in the last VGPR that the wave owns. LLVM copies the amount away first (GCNHazardRecognizer::fixShift64HighRegBug), and -O3 removes that copy.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.text
.globl k
.p2align 8
.type k,@function
k:
    s_load_dwordx4 s[4:7], s[0:1], 0x0
    v_lshlrev_b32 v1, 3, v0
    v_mov_b32 v7, v0
    v_mov_b32 v2, v0
    v_mov_b32 v3, 1
    s_mov_b32 s8, 64
    s_waitcnt lgkmcnt(0)
.Lloop:
    v_mov_b32 v4, v7
    v_lshlrev_b64 v[4:5], v4, v[2:3]
    v_xor_b32 v2, v5, v2
    v_add_u32 v3, v4, v3
    v_add_u32 v7, 3, v7
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_cbranch_scc1 .Lloop
    global_store_dwordx2 v1, v[2:3], s[6:7]
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 32
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 24
    .amdhsa_accum_offset 8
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
    .wavefront_size: 64
    .sgpr_count: 30
    .vgpr_count: 8
    .max_flat_workgroup_size: 64
    .reqd_workgroup_size: [64, 1, 1]
...
.end_amdgpu_metadata
