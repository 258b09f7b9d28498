.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
global_load_dwordx4 v[0:3], v0, s[4:5]
s_cmp_eq_u32 s0, 0
s_cbranch_scc1 .Lexit
.Lloop:
v_mfma_f32_16x16x16f16 v[4:7], v[26:27], v[6:7], v[4:7]
ds_read_b128 v[20:23], v1 offset:64
s_barrier
ds_read_b128 v[20:23], v3 offset:80
global_load_dwordx4 v[20:23], v0, s[4:5] offset:32
ds_write_b128 v1, v[4:7] offset:64
v_pk_mul_f32 v[16:17], v[14:15], s[10:11]
v_pk_mov_b32 v[22:23], v[22:23], v[12:13] op_sel:[0,1]
s_sub_u32 s0, s0, 1
v_pk_fma_f32 v[18:19], v[8:9], s[8:9], s[8:9] op_sel:[0,0,1] op_sel_hi:[1,0,1]
s_add_u32 s13, s15, 3
s_addc_u32 s15, s15, 0
v_mov_b32 v4, v27
v_lshlrev_b64 v[16:17], v4, v[6:7]
v_mfma_f32_16x16x16f16 v[16:19], v[24:25], v[22:23], v[16:19]
s_barrier
s_xor_b32 s14, s13, s8
s_xor_b32 s15, s15, s15
v_mfma_f32_16x16x16f16 a[8:11], v[26:27], v[14:15], a[8:11]
ds_read_b128 v[12:15], v2 offset:0
s_waitcnt lgkmcnt(1)
s_barrier
v_add_f32 v27, v6, v26
v_madak_f16 v27, v12, v9, 0x3c01
v_mfma_f32_16x16x16f16 v[16:19], a[26:27], v[4:5], v[16:19]
s_cmp_lg_u32 s0, 0
s_cbranch_scc0 .Lexit
s_branch .Lloop
.Lexit:
v_xor_b32 v14, s9, v6
global_store_dwordx4 v1, a[4:7], s[4:5] offset:0
global_store_dwordx4 v1, a[16:19], s[4:5] offset:48
global_store_dwordx4 v2, a[20:23], s[4:5] offset:80
global_store_dwordx4 v3, v[20:23], s[4:5] offset:80
s_endpgm
.amdhsa_kernel k
.amdhsa_next_free_vgpr 56
.amdhsa_next_free_sgpr 20
.amdhsa_accum_offset 28
.end_amdhsa_kernel
