// Only the LDS side of a flat load must finish before the barrier of a kernel without waits.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	flat_load_b32 v0, v[2:3]
	s_barrier_signal -1
	s_endpgm
