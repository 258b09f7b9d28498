.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
v_wmma_f32_16x16x32_f16 v[12:19], v[4:11], v[4:11], v[12:19]
s_branch .Lloop
.Llatch:
s_or_b32 exec_lo, exec_lo, s16
v_add_f32_e32 v8, v12, v12
.Lloop:
ds_load_b32 v21, v0 offset:48
v_add_f32_e32 v1, v0, v0
s_branch .Llatch
s_endpgm
