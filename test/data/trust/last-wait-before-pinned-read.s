// Dropping the only wait would ask for one inside the pinned span.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	global_load_async_to_lds_b128 v1, v5, s[20:21]
	s_wait_tensorcnt 2
	global_load_async_to_lds_b128 v5, v3, s[18:19]
	// asm-opt: off
	ds_load_b128 v[8:11], v6 offset:1
	s_endpgm
