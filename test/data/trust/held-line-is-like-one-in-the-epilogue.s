	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.L42192_0:
	global_load_dword v11, v3, s[20:21]
	v_mov_b32_sdwa v12, v25 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_0
	s_waitcnt vmcnt(0)
	s_cbranch_scc1 .L42192_0
	global_load_dword v35, v0, s[20:21]
	// asm-opt: off
	v_mov_b32_sdwa v35, v36 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_0
	v_mov_b32_sdwa v55, v14 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_0
	s_endpgm
