	.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
	s_branch .L9559_2
	global_load_dwordx4 v[8:11], v[2:3], off offset:0
	// asm-opt: off
	v_writelane_b32 v10, s1, 1
	// asm-opt: on
.L9559_2:
.L9559_3:
	v_cmp_lt_u32_e32 vcc, v0, v37
	s_cbranch_scc1 .L9559_3
	s_endpgm
