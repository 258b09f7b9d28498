// A permute touches no LDS, so it may stay in flight across the barrier of a kernel without waits.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.Lloop:
	ds_bpermute_b32 v19, v1, v23
	s_barrier
	s_cbranch_scc1 .Lloop
	ds_read_b128 v[8:11], v5
	s_endpgm
