.type k,@function
.globl k
.p2align 8
k:
  s_getpc_b64 s[10:11]
  s_add_i32 s12, sub, 4
  s_add_u32 s10, s10, s12
  s_addc_u32 s11, s11, 0
1: v_mov_b32 v1, v2
  s_cbranch_scc1 2
  s_nop 0
  v_mov_b32 v3, v2
  s_swappc_b64 s[30:31], s[10:11]
  s_cbranch_scc0 1b
  s_call_b64 s[30:31], sub
  s_getpc_b64 s[0:1]
.Lpost:
  s_add_u32 s0, s0, (far-.Lpost)&4294967295
  s_addc_u32 s1, s1, (far-.Lpost)>>32
  s_setpc_b64 s[0:1]
sub:
  v_exp_f32 v1, v1
  s_setpc_b64 s[30:31]
far:
  s_getpc_b64 s[2:3]
  s_add_u32 s2, s2, 8
  s_addc_u32 s3, s3, 0
  s_endpgm
table: .long 1, 2
.fill 4, 4, 0xbf800000
.section .rodata,#alloc
.amdhsa_kernel k
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
.end_amdhsa_kernel
