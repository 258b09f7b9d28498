// No number of later VALU instructions proves that one has read its sources.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	v_fma_f32 v20, v18, v24, v23
	v_wmma_i32_16x16x64_iu8 v[80:87], v[8:15], v[16:23], v[80:87]
	v_mov_b32_e32 v12, s1
	v_wmma_i32_16x16x64_iu8 v[80:87], v[8:15], v[16:23], v[80:87]
	v_permlane16_swap_b32_e32 v16, v8
	buffer_load_b64 v[24:25], v0, s[16:19], s5 offen
	s_endpgm
