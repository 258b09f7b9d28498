// The wait for the atomic ends an excuse (rule XC-VMEM) that hid the pinned line's gap to the store.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	buffer_store_b128 v[36:39], v0, s[16:19], null offen
.Louter:
.Linner:
	s_cbranch_scc1 .Linner
	s_set_vgpr_msb 0xaaeb
	global_load_b128 v[32:35], v[2:3], off offset:0
	// asm-opt: off
	v_readfirstlane_b32 s19, v12
	// asm-opt: on
	s_set_vgpr_msb 0xc7cf
	global_atomic_add_u32 v6, v34, s[22:23]
	s_add_u32 s23, s18, s9
	s_cbranch_scc1 .Louter
	s_endpgm
