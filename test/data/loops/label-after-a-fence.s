.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.Lloop:
v_mul_f32 v8, s9, v17
// asm-opt: fence
s_and_saveexec_b64 s[16:17], vcc
.Lmark:
s_or_b64 exec, exec, s[16:17]
ds_read_b128 v[14:17], v1 offset:16
v_mfma_f32_16x16x16f16 a[4:7], a[8:9], v[8:9], a[4:7]
s_cbranch_scc1 .Lloop
s_endpgm
