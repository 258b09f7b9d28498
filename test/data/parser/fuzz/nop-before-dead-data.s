.ifc a,a
s_nop 1
.endif
.iנננסננננאנננננננננננננpc_b64 s.eh_frameetpdd.ton
.globl k
.p2align 8
k:
  s_getpc_b64 s[10:11]
  s_add_i3" s12, sasm-opt s_add_u32 s10, s10, s12
  q_ape.float.a.amdgcn.next_f.amdgcn.next_fdc_.iflt7,sÿ7r}A
s_eew‘_