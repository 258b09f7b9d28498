.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.text
.globl k
.p2align 8
.type k,@function
k:
    s_load_dwordx4 s[4:7], s[0:1], 0x0
    v_lshlrev_b32 v1, 4, v0
    v_mov_b64 v[12:13], 0
    v_mov_b64 v[14:15], 0
    v_mov_b64 v[16:17], 0
    v_mov_b64 v[18:19], 0
    s_mov_b32 s8, 16
    s_waitcnt lgkmcnt(0)
.Lloop:
    global_load_dwordx4 v[8:11], v1, s[4:5] offset:-4096
    global_load_dwordx4 v[4:7], v1, s[4:5]
    s_add_u32 s4, s4, 8192
    s_addc_u32 s5, s5, 0
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_waitcnt vmcnt(1)
    v_pk_mul_f32 v[12:13], v[12:13], v[10:11]
    s_waitcnt vmcnt(0)
    v_mfma_f32_16x16x16_f16 v[16:19], v[4:5], v[8:9], v[16:19]
    v_mfma_f32_16x16x16_f16 v[12:15], v[4:5], v[6:7], v[12:15]
    s_cbranch_scc1 .Lloop
    s_nop 6
    global_store_dwordx4 v1, v[12:15], s[6:7]
    global_store_dwordx4 v1, v[16:19], s[6:7] offset:-4096
    s_endpgm

.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 32
    .amdhsa_next_free_vgpr 32
    .amdhsa_next_free_sgpr 24
    .amdhsa_accum_offset 32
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
    .vgpr_count: 32
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
...
.end_amdgpu_metadata
