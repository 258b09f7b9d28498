// why: x * scale + bias, with both in one SGPR pair, is one scalar operand. Split in halves it reads two SGPRs, which gfx9 does not allow: -O3 exits 0 and the assembler rejects the result.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	s_load_dword s8, s[0:1], 0x10
	v_lshlrev_b32_e32 v0, 5, v0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx4 v[4:7], v0, s[4:5]
	global_load_dwordx4 v[8:11], v0, s[4:5] offset:16
	s_waitcnt vmcnt(0)
.Lloop:
	v_mfma_f32_32x32x8_f16 a[0:15], v[8:9], v[10:11], a[0:15]
	v_pk_fma_f32 v[4:5], v[4:5], s[6:7], s[6:7] op_sel:[0,0,1] op_sel_hi:[1,0,1]
	v_mfma_f32_32x32x8_f16 a[16:31], v[10:11], v[8:9], a[16:31]
	v_pk_fma_f32 v[6:7], v[6:7], s[6:7], s[6:7] op_sel:[0,0,1] op_sel_hi:[1,0,1]
	s_add_i32 s8, s8, -1
	s_cmp_lg_u32 s8, 0
	s_cbranch_scc1 .Lloop
	global_store_dwordx4 v0, v[4:7], s[4:5]
	s_nop 7
	global_store_dwordx2 v0, a[0:1], s[4:5] offset:16
	global_store_dwordx2 v0, a[16:17], s[4:5] offset:24
	s_endpgm
