// The loop that the README shows. It is a fragment: s0 counts trips, and v0 is an LDS address.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.Lloop:
  ds_read_b128 v[8:11], v0 offset:1024  // [asm-opt] moved from line 6: starts earlier to hide its latency
  s_sub_u32 s0, s0, 1  // [asm-opt] moved from line 9: fills a stall or frees later work
  ds_read_b128 v[4:7], v0
  v_add_u32 v0, 2048, v0
  s_cmp_lg_u32 s0, 0
  s_waitcnt lgkmcnt(1)  // [asm-opt] ds_read_b128 at line 6 writes v[8:11] [wait-lds]
  v_mfma_f32_32x32x8_f16 a[16:31], v[8:9], v[10:11], a[16:31]  // [asm-opt] moved from line 7: lets other work start first, then covers its latency
  s_waitcnt lgkmcnt(0)  // [asm-opt] ds_read_b128 at line 4 writes v[4:7] [wait-lds]
  v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]  // [asm-opt] moved from line 5: lets other work start first, then covers its latency
  s_cbranch_scc1 .Lloop
  s_endpgm
