// The wait for the load also finishes the fill, so the block must not stay frozen for a gap that is gone.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx906:xnack-"
	buffer_load_dword v7, s[16:19], 0 offen lds
	global_load_dword v18, v[2:3], off glc
	ds_read_b64 v[18:19], v7 offset:3
	ds_read_b64 v[14:15], v4 offset:0
	ds_read_b64 v[14:15], v6 offset:1
	s_endpgm
