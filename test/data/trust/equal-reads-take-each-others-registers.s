	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.L1237_1:
	ds_read_b128 v[16:19], v7 // asm-opt: lds=A
	ds_read_b128 v[20:23], v7 // asm-opt: lds=B
	ds_read_b128 v[20:23], v4 // asm-opt: lds=A
	ds_read_b128 v[8:11], v4 // asm-opt: lds=B
	buffer_load_dword v6, s[16:19], 0 offen lds // asm-opt: lds=A
	s_cbranch_scc1 .L1237_1
	global_store_dwordx4 v[2:3], v[36:39], off offset:2
	s_endpgm
