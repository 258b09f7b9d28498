.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.text
.globl k
.p2align 8
.type k,@function
k:
    .cfi_startproc
    global_wb
    .cfi_undefined 16
    s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
    s_load_b64 s[2:3], s[0:1], 0x0
    s_wait_kmcnt 0x0
    global_load_b32 v1, v0, s[2:3] scale_offset
    s_wait_loadcnt 0x0
    v_add_nc_u32 v1, 1, v1
    s_wait_storecnt 0x0
    global_store_b32 v0, v1, s[2:3] scale_offset
    s_endpgm
    .cfi_endproc

.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 32
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 24
    .amdhsa_wavefront_size32 1
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 30
    .vgpr_count: 8
    .max_flat_workgroup_size: 32
    .reqd_workgroup_size: [32, 1, 1]
...
.end_amdgpu_metadata
