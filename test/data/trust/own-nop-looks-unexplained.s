	.amdgcn_target "amdgcn-amd-amdhsa--gfx908"
	v_mfma_f32_4x4x1f32 a[8:11], v15, v21, a[8:11]
	v_mfma_f32_4x4x1f32 a[28:31], v19, v22, a[28:31]
	v_mfma_f32_4x4x1f32 a[28:31], v15, v13, a[28:31]
	v_readfirstlane_b32 s18, v23
	s_swappc_b64 s[30:31], s[28:29]
	global_store_dword v0, v10, s[18:19]
	v_mfma_f32_32x32x8f16 a[0:15], v[16:17], v[18:19], a[16:31]
	s_waitcnt vmcnt(1)
	v_mfma_f32_32x32x8f16 a[16:31], v[16:17], v[22:23], a[16:31]
	v_mfma_f32_16x16x16f16 a[24:27], v[12:13], v[10:11], a[24:27]
	v_mfma_f32_16x16x16f16 a[12:15], v[14:15], v[18:19], a[12:15]
	s_cmp_eq_u32 s11, 1
	global_store_dword v5, v23, s[22:23]
	s_endpgm
