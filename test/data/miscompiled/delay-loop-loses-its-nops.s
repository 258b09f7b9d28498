.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_mov_b32_e32 v0, 0
	s_waitcnt lgkmcnt(0)
.Lretry:
	s_mov_b32 s8, s6
.Lpause:
	s_add_i32 s8, s8, -1
	s_cmp_gt_i32 s8, 0
	s_cbranch_scc1 .Lpause
	global_load_dword v1, v0, s[4:5] sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u32_e32 vcc, 0, v1
	s_cbranch_vccnz .Lretry
	s_endpgm
