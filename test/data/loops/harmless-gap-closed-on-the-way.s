.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
.Lloop:
v_add_nc_u32 v34, -16, v1
ds_load_b32 v29, v34 offset:0
s_cbranch_scc0 .Lexit
s_wait_dscnt 0
v_add_nc_u32 v29, 16, v1
ds_load_b32 v29, v29 offset:16
v_add_nc_u32 v29, 32, v29
global_load_b128 v[28:31], v1, s[4:5] offset:32
s_branch .Lloop
.Lexit:
s_endpgm
