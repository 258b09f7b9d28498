.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
global_load_dwordx4 v[16:19], v3, s[4:5] offset:64
s_branch .Lloop
.Lrest:
v_mfma_f32_16x16x16f16 v[12:15], v[14:15], v[14:15], v[12:15]
.Lloop:
v_pk_fma_f32 v[18:19], v[12:13], v[26:27], v[22:23]
s_cbranch_scc1 .Lrest
global_store_dwordx4 v1, a[28:31], s[4:5] offset:48
s_endpgm
