.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	s_load_dwordx2 s[2:3], s[0:1], 0x10
	v_lshlrev_b32_e32 v8, 4, v0
	v_mov_b32_e32 v1, 0
	v_cmp_eq_u32_e32 vcc, 0, v0
	s_and_saveexec_b64 s[8:9], vcc
	s_waitcnt lgkmcnt(0)
	s_cbranch_execz .Lready
.Lspin:
	global_load_dword v2, v1, s[4:5] sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc1
	v_cmp_eq_u32_e32 vcc, 0, v2
	s_cbranch_vccnz .Lspin
.Lready:
	s_or_b64 exec, exec, s[8:9]
	v_cvt_f32_u32_e32 v1, v0
	ds_write_b32 v8, v1
	global_load_dwordx4 v[0:3], v8, s[6:7]
	v_xor_b32_e32 v4, 0xff0, v8
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_b128 v[4:7], v4
	s_waitcnt vmcnt(0) lgkmcnt(0)
	v_mul_f32_e32 v0, v4, v0
	global_store_dwordx4 v8, v[0:3], s[2:3]
	s_endpgm
