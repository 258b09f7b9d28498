.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_readfirstlane_b32 s8, v0
	v_and_b32_e32 v1, 63, v0
	v_lshlrev_b32_e32 v1, 4, v1
	v_mov_b64_e32 v[8:9], 1
	v_mov_b64_e32 v[10:11], 0
	s_cmp_eq_u32 s8, 0
	s_waitcnt lgkmcnt(0)
	s_cbranch_scc0 .Ltry
	global_load_dwordx4 v[4:7], v1, s[4:5]
	v_mov_b32_e32 v2, s7
	s_waitcnt vmcnt(0)
	ds_write_b128 v1, v[4:7]  // asm-opt: lds=slot
	ds_write_b32 v2, v8 offset:2048  // asm-opt: lds=flag
	s_endpgm
.Ltry:
	ds_read_b128 v[4:7], v1  // asm-opt: lds=slot
	v_mul_lo_u32 v2, v10, s6
	v_add_u32_e32 v2, s7, v2
	ds_read_b32 v8, v2 offset:2048  // asm-opt: lds=flag
	s_waitcnt lgkmcnt(1)
	v_exp_f32_e32 v5, v5
	v_exp_f32_e32 v4, v4
	s_waitcnt lgkmcnt(0)
	v_cmp_eq_u32_e32 vcc, 0, v8
	v_exp_f32_e32 v6, v6
	v_exp_f32_e32 v7, v7
	s_cbranch_vccnz .Ltry
	global_store_dwordx4 v1, v[4:7], s[4:5] offset:1024
	s_endpgm
