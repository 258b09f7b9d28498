// Cache control must not count towards vm_vsrc.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	global_load_async_to_lds_b128 v1, v5, s[22:23]
	global_inv scope:SCOPE_DEV
	v_div_fmas_f32 v1, v0, v21, v21
	s_endpgm
