.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
ds_read_b128 v[12:15], v1 offset:80
.Lloop:
scratch_load_dword v14, off, off offset:4
s_cbranch_scc1 .Lloop
s_endpgm
