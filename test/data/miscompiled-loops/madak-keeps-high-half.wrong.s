// rejected by same-values
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_cvt_f32_u32_e32 v1, v0
	v_mov_b32_e32 v3, 0
	s_waitcnt lgkmcnt(0)
.Lloop:
	s_add_i32 s6, s6, -1
	v_add_f32_e32 v1, 1.0, v1
	s_cmp_lg_u32 s6, 0
	v_madak_f16 v2, v3, v3, 0x3c00
	v_pk_add_f16 v3, v3, v2
	s_cbranch_scc1 .Lloop
	global_store_dword v0, v3, s[4:5]
	s_endpgm
