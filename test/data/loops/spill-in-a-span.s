.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
s_branch .Lloop
.Llatch:
s_cbranch_scc0 .Lexit
.Lloop:
scratch_load_dword v16, off, off offset:12
s_cbranch_scc1 .Llatch
scratch_store_dword off, v23, off offset:12
s_branch .Llatch
.Lexit:
global_store_dwordx4 v1, v[16:19], s[4:5] offset:80
s_endpgm
