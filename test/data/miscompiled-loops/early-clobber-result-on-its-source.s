// why: LLVM marks the result of v_mqsad_pk_u16_u8 as early-clobber (VOP3Instructions.td): it may share no register with a source. -O3 drops the copies and accumulates in place.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.globl k
.p2align 8
.type k,@function
k:
    s_load_dwordx4 s[4:7], s[0:1], 0x0
    v_lshlrev_b32 v1, 3, v0
    v_mov_b32 v2, 0
    v_mov_b32 v3, 0
    s_mov_b32 s8, 64
    s_waitcnt lgkmcnt(0)
    global_load_dwordx2 v[6:7], v1, s[4:5]
    s_waitcnt vmcnt(0)
.Lloop:
    v_mqsad_pk_u16_u8 v[4:5], v[6:7], v0, v[2:3]
    v_mov_b32 v2, v4
    v_mov_b32 v3, v5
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
