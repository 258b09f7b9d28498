.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
k:
	s_load_b128 s[4:7], s[0:1], 0x0
	s_bfe_u32 s2, ttmp8, 0x50019
	s_cmp_eq_u32 s2, 1
	s_wait_kmcnt 0x0
	s_cbranch_scc0 .Ldone
	s_lshl_b32 s2, s2, 9
	v_lshl_add_u32 v1, v0, 4, s2
	global_load_b128 v[4:7], v1, s[4:5]
	v_and_b32_e32 v2, 7, v0
	v_lshlrev_b32_e32 v2, 4, v2
	ds_load_b128 v[8:11], v2 offset:512
	s_wait_dscnt 0x0
	v_exp_f32_e32 v8, v8
	v_nop
	.rept 24
	v_fma_f32 v8, v8, v8, v9
	.endr
	s_wait_loadcnt 0x0
	ds_store_b128 v1, v[4:7]
	s_wait_dscnt 0x0
	global_store_b128 v1, v[8:11], s[6:7]
.Ldone:
	s_endpgm
.rodata
.amdhsa_kernel k
	.amdhsa_group_segment_fixed_size 32768
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_wavefront_size32 1
	.amdhsa_next_free_vgpr 16
	.amdhsa_next_free_sgpr 16
.end_amdhsa_kernel
