// The drain of xcnt belongs before the bank switch, not behind the label.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	global_load_b32 v6, v0, s[18:19]
	s_set_vgpr_msb 0xf
.Lend:
	s_endpgm
