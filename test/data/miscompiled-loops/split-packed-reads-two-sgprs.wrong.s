// rejected by operand-limits
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 5, v0
	s_load_dword s8, s[0:1], 0x10
	s_waitcnt lgkmcnt(0)
	global_load_dwordx4 v[8:11], v0, s[4:5] offset:16
	global_load_dwordx4 v[4:7], v0, s[4:5]
	s_add_i32 s8, s8, -1
	s_cmp_lg_u32 s8, 0
	s_waitcnt vmcnt(1)
	v_mfma_f32_32x32x8_f16 a[0:15], v[8:9], v[10:11], a[0:15]
	v_mfma_f32_32x32x8_f16 a[16:31], v[10:11], v[8:9], a[16:31]
	s_waitcnt vmcnt(0)
	s_cbranch_scc0 .Lloop_epilogue
.Lloop:
	v_mfma_f32_32x32x8_f16 a[0:15], v[8:9], v[10:11], a[0:15]
	s_add_i32 s8, s8, -1
	s_cmp_lg_u32 s8, 0
	v_fma_f32 v4, v4, s6, s7
	v_fma_f32 v5, v5, s6, s7
	v_mfma_f32_32x32x8_f16 a[16:31], v[10:11], v[8:9], a[16:31]
	v_fma_f32 v6, v6, s6, s7
	v_fma_f32 v7, v7, s6, s7
	s_cbranch_scc1 .Lloop
.Lloop_epilogue:
	v_fma_f32 v4, v4, s6, s7
	v_fma_f32 v5, v5, s6, s7
	v_fma_f32 v6, v6, s6, s7
	v_fma_f32 v7, v7, s6, s7
	global_store_dwordx4 v0, v[4:7], s[4:5]
	s_nop 2
	global_store_dwordx2 v0, a[0:1], s[4:5] offset:16
	global_store_dwordx2 v0, a[16:17], s[4:5] offset:24
	s_endpgm
