.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.Lloop:
s_cbranch_scc1 .Lresults
s_set_vgpr_msb 64
v_mov_b32 v7, v7
s_set_vgpr_msb 80
v_bfi_b32 v34, 7, v7, v7
s_set_vgpr_msb 0
s_branch .Lloop
.Lresults:
s_set_vgpr_msb 4
global_store_b128 v0, v[32:35], s[4:5] offset:80
s_endpgm
.end_amdhsa_kernel
