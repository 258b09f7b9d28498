// rejected by same-values
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
k:
	s_load_b256 s[4:11], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 0
	s_wait_kmcnt 0x0
	global_load_b128 v[20:23], v0, s[4:5]
	s_wait_xcnt 0x0
	s_set_vgpr_msb 0x40
	v_writelane_b32 v44, s8, 20
	v_writelane_b32 v44, s9, 21
	v_writelane_b32 v44, s10, 22
	v_writelane_b32 v44, s11, 23
	s_set_vgpr_msb 0x4000
	s_set_vgpr_msb 0x40
	v_mov_b32 v3, v1
	s_set_vgpr_msb 0x4001
	v_mov_b32 v1, v44
	s_set_vgpr_msb 0x144
	v_readlane_b32 s3, v1, 20
	v_readlane_b32 s0, v1, 21
	s_add_co_i32 s6, s6, -1
	v_readlane_b32 s1, v1, 22
	v_readlane_b32 s8, v1, 23
	s_add_co_i32 s2, s8, 1
	s_cmp_lg_u32 s6, 0
	s_wait_loadcnt 0x0
	v_fma_f32 v0 /*v256*/, v[20], v3, s3
	s_cbranch_scc0 .Lloop_epilogue
.Lloop:
// [asm-opt] expanded: .irp lane, 20, 21, 22, 23
	v_fma_f32 v1 /*v257*/, v[21], v0, s0
	s_set_vgpr_msb 0x4400
	v_writelane_b32 v1, s2, 23
	s_set_vgpr_msb 0x44
	v_fma_f32 v2 /*v258*/, v[22], v1, s1
	v_readlane_b32 s3, v1, 20
	v_readlane_b32 s0, v1, 21
	s_add_co_i32 s6, s6, -1
	v_fma_f32 v3 /*v259*/, v[23], v2, s8
	v_readlane_b32 s1, v1, 22
	v_readlane_b32 s8, v1, 23
	s_add_co_i32 s2, s8, 1
	s_cmp_lg_u32 s6, 0
	v_fma_f32 v0 /*v256*/, v[20], v3, s3
	s_cbranch_scc1 .Lloop
.Lloop_epilogue:
	v_fma_f32 v1 /*v257*/, v[21], v0, s0
	s_set_vgpr_msb 0x4400
	v_writelane_b32 v1, s2, 23
	s_set_vgpr_msb 0x44
	v_fma_f32 v2 /*v258*/, v[22], v1, s1
	v_fma_f32 v3 /*v259*/, v[23], v2, s8
	s_set_vgpr_msb 0x4401
	v_mov_b32 v1, v3
	s_set_vgpr_msb 0x100
	global_store_b32 v0, v1, s[4:5]
	s_endpgm
