.amdgcn_target "amdgcn-amd-amdhsa--gfx908"
// Where the paths meet, the fourth MFMA stands for the fifth, which is the one that needs the nop.
s_cbranch_scc1 .Lway1
s_cbranch_scc1 .Lway2
s_cbranch_scc1 .Lway3
s_cbranch_scc1 .Lway4
v_mfma_f32_16x16x16f16 a[4:7], v[32:33], v[26:27], a[4:7]
s_branch .Ldone
.Lway1:
v_mfma_f32_16x16x16f16 a[4:7], v[32:33], v[26:27], a[4:7]
s_branch .Ldone
.Lway2:
v_mfma_f32_16x16x16f16 a[4:7], v[32:33], v[26:27], a[4:7]
s_branch .Ldone
.Lway3:
v_mfma_f32_16x16x16f16 a[4:7], v[32:33], v[26:27], a[4:7]
s_branch .Ldone
.Lway4:
v_mfma_f32_16x16x16f16 a[4:7], v[32:33], v[26:27], a[4:7]
.Ldone:
s_nop 8
v_accvgpr_read_b32 v24, a5
global_store_dword v0, v24, s[4:5]
s_endpgm
