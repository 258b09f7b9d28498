// The repair for a bank switch after a load must hold when a label follows the switch.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
	global_load_b32 v6, v0, s[18:19]
	s_set_vgpr_msb 0xf
.Lend:
	s_endpgm
