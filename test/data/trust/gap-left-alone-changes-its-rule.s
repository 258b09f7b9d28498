// A repair elsewhere changes the rule that names this gap, which does not make it new.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	ds_add_rtn_u32 v18, v1, v13 // asm-opt: lds=A
	global_load_lds_dword v[2:3], off // asm-opt: lds=A
	// asm-opt: off
	ds_read_b64 v[20:21], v2 offset:1 // asm-opt: lds=A
	// asm-opt: on
	v_mfma_f32_16x16x16_f16 a[8:11], v[18:19], v[14:15], a[28:31]
	s_endpgm
