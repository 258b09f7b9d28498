// A GEMM for gfx1250 with no waits and no nops.
//
// C = A * transpose(B). A is M x K and B is N x K, both f16; C is M x N, f32; all are row-major and under
// 4 GiB. M and N are multiples of 128, K of 64. Launch (M / 128, N / 128) workgroups of 128 threads, with
// the arguments a, b, c, N, K. Each of the four waves computes 64 x 64 results, as 4 x 4 tiles of 16 x 16.
//
// The code is in the order that is easiest to write: reads, then matrix instructions, then writes, then loads.
// It is not safe to run until rocm-asm-opt has added its waits and nops.
// Launch it without clusters.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.amdhsa_code_object_version 5

.set TILE_ROW_BYTES, 128          // 64 values of K
.set LDS_PITCH, TILE_ROW_BYTES+16 // padded against bank conflicts
.set LDS_B, 128*LDS_PITCH         // B's tile follows A's
.set SRC1_IN_BANK_1, 1<<2         // fields of s_set_vgpr_msb
.set SRC2_IN_BANK_1, 1<<4
.set DST_IN_BANK_1, 1<<6

.set sKernarg, 0
.set sGroupM, 2                   // the workgroup's place in C
.set sGroupN, 3
.set sA, 4                        // the arguments, in order
.set sB, 6
.set sC, 8
.set sN, 10
.set sK, 11
.set sRowBytes, 12                // of A and B
.set sTrips, 13
.set sStep, 14                    // 2: how far the pointers move
.set sTemp, 16

.set vThread, 0
.set vTemp, 1
.set vRow, 2
.set vLaneGroup, 3                // lane / 16
.set vRowM, 4                     // the lane's first row of A in the tile
.set vRowN, 5                     // the same for B
.set vReadA, 6                    // LDS addresses
.set vReadB, 7
.set vWrite, 8
.set vLoad, 16                    // 8 offsets into A and B, 16 rows apart
.set vStore, 16                   // 4 offsets into C, after the loop
.set vNextA, 24                   // 32 each: the next tile on its way to LDS
.set vNextB, 56
.set vA, 88                       // 64 each: 2 steps of K, 4 tiles, 8 registers
.set vB, 152
.set vSum, 0                      // 128, in bank 1: 4 x 4 tiles, 8 registers

.text
.globl gemm_gfx1250
.p2align 8
.type gemm_gfx1250,@function
gemm_gfx1250:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1          // the replay mode that compilers use
  s_load_b256 s[sA:sA+7], s[sKernarg:sKernarg+1], 0
  s_mov_b32 s[sGroupM], ttmp9
  s_and_b32 s[sGroupN], ttmp7, 0xffff

  // Point at the 128 rows of A and of B that this workgroup reads.
  s_lshl_b32 s[sRowBytes], s[sK], 1
  s_lshl_b32 s[sTemp], s[sRowBytes], 7
  s_mov_b32 s[sStep+1], 0
  s_mul_i32 s[sStep], s[sGroupM], s[sTemp]
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]
  s_mul_i32 s[sStep], s[sGroupN], s[sTemp]
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]
  s_lshr_b32 s[sTrips], s[sK], 6

  // Eight threads copy one row of a tile, 16 bytes each.
  v_lshrrev_b32 v[vRow], 3, v[vThread]
  v_and_b32 v[vTemp], 7, v[vThread]
  v_lshlrev_b32 v[vTemp], 4, v[vTemp]
  v_mul_lo_u32 v[vLoad], v[vRow], s[sRowBytes]
  v_add_nc_u32 v[vLoad], v[vLoad], v[vTemp]
  s_lshl_b32 s[sTemp], s[sRowBytes], 4
  v_add_nc_u32 v[vLoad+1], s[sTemp], v[vLoad]
  v_add_nc_u32 v[vLoad+2], s[sTemp], v[vLoad+1]
  v_add_nc_u32 v[vLoad+3], s[sTemp], v[vLoad+2]
  v_add_nc_u32 v[vLoad+4], s[sTemp], v[vLoad+3]
  v_add_nc_u32 v[vLoad+5], s[sTemp], v[vLoad+4]
  v_add_nc_u32 v[vLoad+6], s[sTemp], v[vLoad+5]
  v_add_nc_u32 v[vLoad+7], s[sTemp], v[vLoad+6]
  v_mul_u32_u24 v[vWrite], LDS_PITCH, v[vRow]
  v_add_nc_u32 v[vWrite], v[vWrite], v[vTemp]

  // Each lane supplies row (lane % 16) of a 16 x 16 tile. The waves form a 2 x 2 grid.
  v_and_b32 v[vRowM], 15, v[vThread]
  v_bfe_u32 v[vTemp], v[vThread], 5, 1
  v_lshl_or_b32 v[vRowN], v[vTemp], 6, v[vRowM]
  v_lshrrev_b32 v[vTemp], 6, v[vThread]
  v_lshl_or_b32 v[vRowM], v[vTemp], 6, v[vRowM]
  v_bfe_u32 v[vLaneGroup], v[vThread], 4, 1
  v_mul_u32_u24 v[vReadA], LDS_PITCH, v[vRowM]
  v_lshl_add_u32 v[vReadA], v[vLaneGroup], 4, v[vReadA]
  v_mul_u32_u24 v[vReadB], LDS_PITCH, v[vRowN]
  v_lshl_add_u32 v[vReadB], v[vLaneGroup], 4, v[vReadB]

  // Put the first tile in LDS, and start loading the second.
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]
  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]
  s_set_vgpr_msb DST_IN_BANK_1
  .set index, 0
  .rept 128
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
  .endr
  s_set_vgpr_msb 0
  ds_store_b128 v[vWrite], v[vNextA:vNextA+3]
  ds_store_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:16*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:32*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:48*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+16:vNextA+19] offset:64*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+20:vNextA+23] offset:80*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+24:vNextA+27] offset:96*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+28:vNextA+31] offset:112*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B
  ds_store_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+16*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+32*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+48*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+16:vNextB+19] offset:LDS_B+64*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+20:vNextB+23] offset:LDS_B+80*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+24:vNextB+27] offset:LDS_B+96*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+28:vNextB+31] offset:LDS_B+112*LDS_PITCH
  s_cmp_gt_u32 s[sTrips], 1
  s_cselect_b32 s[sStep], TILE_ROW_BYTES, 0                     // past the end, load the last tile again
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]
  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]

.Lloop:
  s_barrier_signal -1                                           // the tile is in LDS
  s_barrier_wait -1
  ds_load_b128 v[vB:vB+3], v[vReadB] offset:LDS_B
  ds_load_b128 v[vB+4:vB+7], v[vReadB] offset:LDS_B+32
  ds_load_b128 v[vB+8:vB+11], v[vReadB] offset:LDS_B+16*LDS_PITCH
  ds_load_b128 v[vB+12:vB+15], v[vReadB] offset:LDS_B+16*LDS_PITCH+32
  ds_load_b128 v[vB+16:vB+19], v[vReadB] offset:LDS_B+32*LDS_PITCH
  ds_load_b128 v[vB+20:vB+23], v[vReadB] offset:LDS_B+32*LDS_PITCH+32
  ds_load_b128 v[vB+24:vB+27], v[vReadB] offset:LDS_B+48*LDS_PITCH
  ds_load_b128 v[vB+28:vB+31], v[vReadB] offset:LDS_B+48*LDS_PITCH+32
  ds_load_b128 v[vA:vA+3], v[vReadA]
  ds_load_b128 v[vA+4:vA+7], v[vReadA] offset:32
  ds_load_b128 v[vA+8:vA+11], v[vReadA] offset:16*LDS_PITCH
  ds_load_b128 v[vA+12:vA+15], v[vReadA] offset:16*LDS_PITCH+32
  ds_load_b128 v[vA+16:vA+19], v[vReadA] offset:32*LDS_PITCH
  ds_load_b128 v[vA+20:vA+23], v[vReadA] offset:32*LDS_PITCH+32
  ds_load_b128 v[vA+24:vA+27], v[vReadA] offset:48*LDS_PITCH
  ds_load_b128 v[vA+28:vA+31], v[vReadA] offset:48*LDS_PITCH+32
  ds_load_b128 v[vB+32:vB+35], v[vReadB] offset:LDS_B+64
  ds_load_b128 v[vB+36:vB+39], v[vReadB] offset:LDS_B+96
  ds_load_b128 v[vB+40:vB+43], v[vReadB] offset:LDS_B+16*LDS_PITCH+64
  ds_load_b128 v[vB+44:vB+47], v[vReadB] offset:LDS_B+16*LDS_PITCH+96
  ds_load_b128 v[vB+48:vB+51], v[vReadB] offset:LDS_B+32*LDS_PITCH+64
  ds_load_b128 v[vB+52:vB+55], v[vReadB] offset:LDS_B+32*LDS_PITCH+96
  ds_load_b128 v[vB+56:vB+59], v[vReadB] offset:LDS_B+48*LDS_PITCH+64
  ds_load_b128 v[vB+60:vB+63], v[vReadB] offset:LDS_B+48*LDS_PITCH+96
  ds_load_b128 v[vA+32:vA+35], v[vReadA] offset:64
  ds_load_b128 v[vA+36:vA+39], v[vReadA] offset:96
  ds_load_b128 v[vA+40:vA+43], v[vReadA] offset:16*LDS_PITCH+64
  ds_load_b128 v[vA+44:vA+47], v[vReadA] offset:16*LDS_PITCH+96
  ds_load_b128 v[vA+48:vA+51], v[vReadA] offset:32*LDS_PITCH+64
  ds_load_b128 v[vA+52:vA+55], v[vReadA] offset:32*LDS_PITCH+96
  ds_load_b128 v[vA+56:vA+59], v[vReadA] offset:48*LDS_PITCH+64
  ds_load_b128 v[vA+60:vA+63], v[vReadA] offset:48*LDS_PITCH+96
  s_set_vgpr_msb DST_IN_BANK_1|SRC2_IN_BANK_1
  v_wmma_f32_16x16x32_f16 v[vSum:vSum+7], v[vB:vB+7], v[vA:vA+7], v[vSum:vSum+7]
  v_wmma_f32_16x16x32_f16 v[vSum+8:vSum+15], v[vB+8:vB+15], v[vA:vA+7], v[vSum+8:vSum+15]
  v_wmma_f32_16x16x32_f16 v[vSum+16:vSum+23], v[vB+16:vB+23], v[vA:vA+7], v[vSum+16:vSum+23]
  v_wmma_f32_16x16x32_f16 v[vSum+24:vSum+31], v[vB+24:vB+31], v[vA:vA+7], v[vSum+24:vSum+31]
  v_wmma_f32_16x16x32_f16 v[vSum+32:vSum+39], v[vB:vB+7], v[vA+8:vA+15], v[vSum+32:vSum+39]
  v_wmma_f32_16x16x32_f16 v[vSum+40:vSum+47], v[vB+8:vB+15], v[vA+8:vA+15], v[vSum+40:vSum+47]
  v_wmma_f32_16x16x32_f16 v[vSum+48:vSum+55], v[vB+16:vB+23], v[vA+8:vA+15], v[vSum+48:vSum+55]
  v_wmma_f32_16x16x32_f16 v[vSum+56:vSum+63], v[vB+24:vB+31], v[vA+8:vA+15], v[vSum+56:vSum+63]
  v_wmma_f32_16x16x32_f16 v[vSum+64:vSum+71], v[vB:vB+7], v[vA+16:vA+23], v[vSum+64:vSum+71]
  v_wmma_f32_16x16x32_f16 v[vSum+72:vSum+79], v[vB+8:vB+15], v[vA+16:vA+23], v[vSum+72:vSum+79]
  v_wmma_f32_16x16x32_f16 v[vSum+80:vSum+87], v[vB+16:vB+23], v[vA+16:vA+23], v[vSum+80:vSum+87]
  v_wmma_f32_16x16x32_f16 v[vSum+88:vSum+95], v[vB+24:vB+31], v[vA+16:vA+23], v[vSum+88:vSum+95]
  v_wmma_f32_16x16x32_f16 v[vSum+96:vSum+103], v[vB:vB+7], v[vA+24:vA+31], v[vSum+96:vSum+103]
  v_wmma_f32_16x16x32_f16 v[vSum+104:vSum+111], v[vB+8:vB+15], v[vA+24:vA+31], v[vSum+104:vSum+111]
  v_wmma_f32_16x16x32_f16 v[vSum+112:vSum+119], v[vB+16:vB+23], v[vA+24:vA+31], v[vSum+112:vSum+119]
  v_wmma_f32_16x16x32_f16 v[vSum+120:vSum+127], v[vB+24:vB+31], v[vA+24:vA+31], v[vSum+120:vSum+127]
  v_wmma_f32_16x16x32_f16 v[vSum:vSum+7], v[vB+32:vB+39], v[vA+32:vA+39], v[vSum:vSum+7]
  v_wmma_f32_16x16x32_f16 v[vSum+8:vSum+15], v[vB+40:vB+47], v[vA+32:vA+39], v[vSum+8:vSum+15]
  v_wmma_f32_16x16x32_f16 v[vSum+16:vSum+23], v[vB+48:vB+55], v[vA+32:vA+39], v[vSum+16:vSum+23]
  v_wmma_f32_16x16x32_f16 v[vSum+24:vSum+31], v[vB+56:vB+63], v[vA+32:vA+39], v[vSum+24:vSum+31]
  v_wmma_f32_16x16x32_f16 v[vSum+32:vSum+39], v[vB+32:vB+39], v[vA+40:vA+47], v[vSum+32:vSum+39]
  v_wmma_f32_16x16x32_f16 v[vSum+40:vSum+47], v[vB+40:vB+47], v[vA+40:vA+47], v[vSum+40:vSum+47]
  v_wmma_f32_16x16x32_f16 v[vSum+48:vSum+55], v[vB+48:vB+55], v[vA+40:vA+47], v[vSum+48:vSum+55]
  v_wmma_f32_16x16x32_f16 v[vSum+56:vSum+63], v[vB+56:vB+63], v[vA+40:vA+47], v[vSum+56:vSum+63]
  v_wmma_f32_16x16x32_f16 v[vSum+64:vSum+71], v[vB+32:vB+39], v[vA+48:vA+55], v[vSum+64:vSum+71]
  v_wmma_f32_16x16x32_f16 v[vSum+72:vSum+79], v[vB+40:vB+47], v[vA+48:vA+55], v[vSum+72:vSum+79]
  v_wmma_f32_16x16x32_f16 v[vSum+80:vSum+87], v[vB+48:vB+55], v[vA+48:vA+55], v[vSum+80:vSum+87]
  v_wmma_f32_16x16x32_f16 v[vSum+88:vSum+95], v[vB+56:vB+63], v[vA+48:vA+55], v[vSum+88:vSum+95]
  v_wmma_f32_16x16x32_f16 v[vSum+96:vSum+103], v[vB+32:vB+39], v[vA+56:vA+63], v[vSum+96:vSum+103]
  v_wmma_f32_16x16x32_f16 v[vSum+104:vSum+111], v[vB+40:vB+47], v[vA+56:vA+63], v[vSum+104:vSum+111]
  v_wmma_f32_16x16x32_f16 v[vSum+112:vSum+119], v[vB+48:vB+55], v[vA+56:vA+63], v[vSum+112:vSum+119]
  v_wmma_f32_16x16x32_f16 v[vSum+120:vSum+127], v[vB+56:vB+63], v[vA+56:vA+63], v[vSum+120:vSum+127]
  s_set_vgpr_msb 0
  s_barrier_signal -1                                           // every wave has read it
  s_barrier_wait -1
  ds_store_b128 v[vWrite], v[vNextA:vNextA+3]
  ds_store_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:16*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:32*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:48*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+16:vNextA+19] offset:64*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+20:vNextA+23] offset:80*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+24:vNextA+27] offset:96*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextA+28:vNextA+31] offset:112*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B
  ds_store_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+16*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+32*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+48*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+16:vNextB+19] offset:LDS_B+64*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+20:vNextB+23] offset:LDS_B+80*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+24:vNextB+27] offset:LDS_B+96*LDS_PITCH
  ds_store_b128 v[vWrite], v[vNextB+28:vNextB+31] offset:LDS_B+112*LDS_PITCH
  s_cmp_gt_u32 s[sTrips], 2
  s_cselect_b32 s[sStep], TILE_ROW_BYTES, 0                     // past the end, load the last tile again
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]
  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]
  s_sub_co_u32 s[sTrips], s[sTrips], 1
  s_cmp_lg_u32 s[sTrips], 0
  s_cbranch_scc1 .Lloop

  // B was the first operand, so a lane holds eight neighbouring columns of one row of each tile.
  v_lshl_add_u32 v[vRow], s[sGroupM], 7, v[vRowM]
  v_mul_lo_u32 v[vStore], v[vRow], s[sN]
  v_and_b32 v[vTemp], 64, v[vRowN]
  v_lshl_add_u32 v[vTemp], v[vLaneGroup], 3, v[vTemp]
  v_lshl_add_u32 v[vTemp], s[sGroupN], 7, v[vTemp]
  v_add_lshl_u32 v[vStore], v[vStore], v[vTemp], 2
  s_lshl_b32 s[sTemp], s[sN], 6
  v_add_nc_u32 v[vStore+1], s[sTemp], v[vStore]
  v_add_nc_u32 v[vStore+2], s[sTemp], v[vStore+1]
  v_add_nc_u32 v[vStore+3], s[sTemp], v[vStore+2]
  s_set_vgpr_msb SRC1_IN_BANK_1
  global_store_b128 v[vStore], v[vSum:vSum+3], s[sC:sC+1]
  global_store_b128 v[vStore], v[vSum+4:vSum+7], s[sC:sC+1] offset:16
  global_store_b128 v[vStore], v[vSum+8:vSum+11], s[sC:sC+1] offset:64
  global_store_b128 v[vStore], v[vSum+12:vSum+15], s[sC:sC+1] offset:80
  global_store_b128 v[vStore], v[vSum+16:vSum+19], s[sC:sC+1] offset:128
  global_store_b128 v[vStore], v[vSum+20:vSum+23], s[sC:sC+1] offset:144
  global_store_b128 v[vStore], v[vSum+24:vSum+27], s[sC:sC+1] offset:192
  global_store_b128 v[vStore], v[vSum+28:vSum+31], s[sC:sC+1] offset:208
  global_store_b128 v[vStore+1], v[vSum+32:vSum+35], s[sC:sC+1]
  global_store_b128 v[vStore+1], v[vSum+36:vSum+39], s[sC:sC+1] offset:16
  global_store_b128 v[vStore+1], v[vSum+40:vSum+43], s[sC:sC+1] offset:64
  global_store_b128 v[vStore+1], v[vSum+44:vSum+47], s[sC:sC+1] offset:80
  global_store_b128 v[vStore+1], v[vSum+48:vSum+51], s[sC:sC+1] offset:128
  global_store_b128 v[vStore+1], v[vSum+52:vSum+55], s[sC:sC+1] offset:144
  global_store_b128 v[vStore+1], v[vSum+56:vSum+59], s[sC:sC+1] offset:192
  global_store_b128 v[vStore+1], v[vSum+60:vSum+63], s[sC:sC+1] offset:208
  global_store_b128 v[vStore+2], v[vSum+64:vSum+67], s[sC:sC+1]
  global_store_b128 v[vStore+2], v[vSum+68:vSum+71], s[sC:sC+1] offset:16
  global_store_b128 v[vStore+2], v[vSum+72:vSum+75], s[sC:sC+1] offset:64
  global_store_b128 v[vStore+2], v[vSum+76:vSum+79], s[sC:sC+1] offset:80
  global_store_b128 v[vStore+2], v[vSum+80:vSum+83], s[sC:sC+1] offset:128
  global_store_b128 v[vStore+2], v[vSum+84:vSum+87], s[sC:sC+1] offset:144
  global_store_b128 v[vStore+2], v[vSum+88:vSum+91], s[sC:sC+1] offset:192
  global_store_b128 v[vStore+2], v[vSum+92:vSum+95], s[sC:sC+1] offset:208
  global_store_b128 v[vStore+3], v[vSum+96:vSum+99], s[sC:sC+1]
  global_store_b128 v[vStore+3], v[vSum+100:vSum+103], s[sC:sC+1] offset:16
  global_store_b128 v[vStore+3], v[vSum+104:vSum+107], s[sC:sC+1] offset:64
  global_store_b128 v[vStore+3], v[vSum+108:vSum+111], s[sC:sC+1] offset:80
  global_store_b128 v[vStore+3], v[vSum+112:vSum+115], s[sC:sC+1] offset:128
  global_store_b128 v[vStore+3], v[vSum+116:vSum+119], s[sC:sC+1] offset:144
  global_store_b128 v[vStore+3], v[vSum+120:vSum+123], s[sC:sC+1] offset:192
  global_store_b128 v[vStore+3], v[vSum+124:vSum+127], s[sC:sC+1] offset:208
  s_set_vgpr_msb 0
  s_endpgm
.Lgemm_gfx1250_end:
.size gemm_gfx1250, .Lgemm_gfx1250_end-gemm_gfx1250

.rodata
.p2align 6
.amdhsa_kernel gemm_gfx1250
  .amdhsa_group_segment_fixed_size 36864
  .amdhsa_kernarg_size 32
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_next_free_vgpr 384
  .amdhsa_next_free_sgpr 17
  .amdhsa_wavefront_size32 1
  .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx1250
amdhsa.kernels:
  - .name: gemm_gfx1250
    .symbol: gemm_gfx1250.kd
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: columns, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: depth, .offset: 28, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 36864
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 128
    .wavefront_size: 32
    .sgpr_count: 19
    .vgpr_count: 384
...
.end_amdgpu_metadata
