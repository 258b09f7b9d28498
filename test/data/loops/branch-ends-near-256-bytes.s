.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.type k,@function
k:
global_load_dwordx4 v[0:3], v0, s[4:5]
s_cmp_eq_u32 s0, 0
s_cbranch_scc1 .Lexit
.Lloop:
global_load_dword v16, v3, s[4:5] offset:0
s_load_dword s11, s[4:5], 0x10
v_accvgpr_mov_b32 a9, a9
v_accvgpr_write_b32 a8, v12
v_accvgpr_write_b32 a9, v13
v_accvgpr_write_b32 a10, v14
v_accvgpr_write_b32 a11, v15
s_waitcnt lgkmcnt(3)
s_barrier
v_mfma_f32_16x16x16f16 v[8:11], v[18:19], v[8:9], v[8:11]
global_load_dwordx4 v[6:9], v2, s[4:5] offset:48
v_mfma_f32_16x16x16f16 a[16:19], v[10:11], v[18:19], a[8:11]
ds_read_b128 a[8:11], v0 offset:64
s_sub_u32 s0, s0, 1
v_mfma_f32_16x16x16f16 a[8:11], v[18:19], a[16:17], a[8:11]
v_mov_b32_dpp v5, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
v_accvgpr_write_b32 a16, v8
v_accvgpr_write_b32 a17, v9
v_accvgpr_write_b32 a18, v10
v_accvgpr_write_b32 a19, v11
global_load_dword v9, v2, s[4:5] offset:16
v_add_u32 v0, -16, v0
ds_read_b32 v8, v0 offset:48
s_waitcnt lgkmcnt(3)
v_mov_b32_dpp v17, v15 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
v_mfma_f32_16x16x16f16 v[16:19], v[12:13], v[16:17], v[16:19]
v_xor_b32 v13, 16, v2
s_cmp_lg_u32 s0, 0
s_cbranch_scc0 .Lexit
s_branch .Lloop
.Lexit:
v_xor_b32 v17, s10, v4
s_endpgm
