// The scheduler closes a harmless gap of the input, so the loop passes may not open it again.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	;;#ASMSTART
	ds_load_b128 v[12:15], v4 offset:2 // asm-opt: lds=B
	s_nop 2
	;;#ASMEND
.Lloop:
	scratch_store_b32 v3, v30, off
	ds_load_b128 v[12:15], v2 offset:0 // asm-opt: lds=B
	// asm-opt: fence
	s_wait_dscnt 0
	s_cbranch_scc1 .Lloop
	s_sub_u32 s56, s56, 1
	v_xor_b32_e32 v4, s4, v0
	s_endpgm
