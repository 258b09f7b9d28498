// Relaxing the first block lengthens the way to the loop, whose nops must shrink in the same run.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	v_mfma_f64_16x16x4f64 a[0:7], v[16:17], v[16:17], a[0:7]
	v_mfma_f64_16x16x4f64 a[16:23], v[12:13], v[8:9], a[16:23]
	s_waitcnt lgkmcnt(0)
	ds_read_b32 v9, v5 offset:2
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8f16 a[16:31], v[12:13], v[20:21], a[16:31]
	v_mfma_f32_32x32x8f16 a[16:31], v[12:13], v[12:13], a[16:31]
.Lloop:
	v_mfma_f64_16x16x4f64 a[16:23], v[8:9], v[10:11], a[16:23]
	s_cbranch_scc1 .Lloop
	s_endpgm
