// The wait for the LDS read also serves the store, so the block must not stay frozen for it.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	global_load_dword v4, v7, s[22:23]
	v_addc_co_u32_e32 v7, vcc, v15, v4, vcc
	ds_read_b128 v[8:11], v1
	v_div_fmas_f32 v12, v8, v13, v17
	// asm-opt: off
	global_store_dword v1, v8, s[18:19]
	// asm-opt: on
	s_endpgm
