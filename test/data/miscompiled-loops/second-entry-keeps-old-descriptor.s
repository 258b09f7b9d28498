// why: two kernels share one body: the first sets a default and branches to the second's label. If the body gets more registers, both descriptors must cover them.
.amdgcn_target "amdgcn-amd-amdhsa--gfx906"
.text
.globl sum_from_start, sum
.type sum_from_start,@function
.type sum,@function
.p2align 8
sum_from_start:
	s_mov_b32 s6, 0
	s_branch sum
.p2align 8
sum:
	s_load_dwordx4 s[0:3], s[4:5], 0x0
	v_lshlrev_b32 v0, 4, v0
	v_mov_b32 v1, 0
	s_waitcnt lgkmcnt(0)
.Lloop:
	global_load_dwordx4 v[4:7], v0, s[0:1]
	s_waitcnt vmcnt(0)
	v_fma_f32 v1, v4, v5, v1
	v_fma_f32 v1, v6, v7, v1
	global_load_dwordx4 v[4:7], v0, s[0:1] offset:1024
	s_waitcnt vmcnt(0)
	v_fma_f32 v1, v4, v5, v1
	v_fma_f32 v1, v6, v7, v1
	v_add_u32 v0, 0x800, v0
	s_add_i32 s6, s6, 1
	s_cmp_lt_i32 s6, s2
	s_cbranch_scc1 .Lloop
	global_store_dword v0, v1, s[0:1]
	s_endpgm
.rodata
.p2align 6
.amdhsa_kernel sum_from_start
.amdhsa_user_sgpr_private_segment_buffer 1
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.p2align 6
.amdhsa_kernel sum
.amdhsa_user_sgpr_private_segment_buffer 1
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
