// why: v300 holds spilled scalars in lanes 20 to 23. A launch may start a wave with those lanes off (a block of 16 or 48 threads), and a plain v_mov then does not copy them.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
k:
	s_load_b256 s[4:11], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 0
	s_wait_kmcnt 0x0
	global_load_b128 v[20:23], v0, s[4:5]
	s_wait_loadcnt 0x0
	s_set_vgpr_msb 0x40
	v_writelane_b32 v44, s8, 20
	v_writelane_b32 v44, s9, 21
	v_writelane_b32 v44, s10, 22
	v_writelane_b32 v44, s11, 23
	s_set_vgpr_msb 0x4000
.Lloop:
.irp lane, 20, 21, 22, 23
	s_set_vgpr_msb 1
	v_readlane_b32 s8, v44, \lane
	s_set_vgpr_msb 0x100
	v_fma_f32 v1, v[\lane], v1, s8
.endr
	s_add_co_i32 s8, s8, 1
	s_set_vgpr_msb 0x40
	v_writelane_b32 v44, s8, 23
	s_set_vgpr_msb 0x4000
	s_add_co_i32 s6, s6, -1
	s_cmp_lg_u32 s6, 0
	s_cbranch_scc1 .Lloop
	global_store_b32 v0, v1, s[4:5]
	s_endpgm
