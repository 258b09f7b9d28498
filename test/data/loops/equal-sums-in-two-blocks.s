.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
.p2align 6
.Lloop:
v_accvgpr_write_b32 a18, v18
v_accvgpr_write_b32 a19, v19
v_mfma_f32_16x16x16f16 a[8:11], v[20:21], v[28:29], a[8:11]
global_load_dwordx4 v[20:23], v1, s[4:5] offset:0
s_mov_b32 s13, s12
v_mfma_f32_16x16x16f16 v[16:19], v[20:21], v[26:27], v[16:19]
v_accvgpr_read_b32 v16, a8
v_accvgpr_read_b32 v17, a9
v_accvgpr_read_b32 v18, a10
v_accvgpr_read_b32 v19, a11
v_mfma_f32_16x16x16f16 v[12:15], a[18:19], a[10:11], v[12:15]
v_mfma_f32_16x16x16f16 v[12:15], v[30:31], a[12:13], v[12:15]
s_sub_u32 s0, s0, 1
v_mfma_f32_16x16x16f16 a[12:15], a[14:15], v[34:35], a[12:15]
ds_read_b128 a[12:15], v0 offset:80
v_add_u32 v32, 16, v0
ds_read_b32 v11, v32 offset:64
v_pk_mov_b32 v[4:5], v[34:35], v[32:33] op_sel:[0,1]
v_mfma_f32_16x16x16f16 a[12:15], v[34:35], v[28:29], a[12:15]
v_add_f32 v7, v8, v26
v_mfma_f32_16x16x16f16 v[8:11], v[24:25], v[14:15], v[8:11]
s_load_dword s13, s[4:5], 0x10
s_xor_b32 s15, s12, s10
s_cmp_lg_u32 s0, 0
s_cbranch_scc1 .Lloop
global_store_dwordx4 v0, a[24:27], s[4:5] offset:0
global_store_dwordx4 v3, v[16:19], s[4:5] offset:0
s_endpgm
.amdhsa_kernel k
.amdhsa_next_free_vgpr 112
.amdhsa_next_free_sgpr 20
.amdhsa_accum_offset 36
.end_amdhsa_kernel
