// why: on gfx9, v_madak_f16 and v_madmk_f16 keep the high half of their result register (LLVM's zeroesHigh16BitsOfDest, Mesa's instr_is_16bit). The conversion that filled that half is not dead.
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_cvt_f32_u32_e32 v1, v0
	v_mov_b32_e32 v3, 0
	s_waitcnt lgkmcnt(0)
.Lloop:
	v_add_f32_e32 v1, 1.0, v1
	v_cvt_pkrtz_f16_f32 v2, 0, v1
	v_madak_f16 v2, v3, v3, 0x3c00
	v_pk_add_f16 v3, v3, v2
	s_add_i32 s6, s6, -1
	s_cmp_lg_u32 s6, 0
	s_cbranch_scc1 .Lloop
	global_store_dword v0, v3, s[4:5]
	s_endpgm
