// The two writes differ only in their annotation, and may swap.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900:xnack-"
	ds_write_b128 v4, v[8:11] // asm-opt: lds=A
	ds_write_b128 v4, v[8:11] // asm-opt: lds=B
	ds_add_rtn_u32 v22, v0, v22 // asm-opt: lds=B
	global_load_dwordx4 v[20:23], v[4:5], off offset:1
	s_endpgm
