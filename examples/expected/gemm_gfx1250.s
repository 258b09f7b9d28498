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
  // Eight threads copy one row of a tile, 16 bytes each.
  v_lshrrev_b32 v[vRow], 3, v[vThread]  // [asm-opt] moved from line 72: fills a stall or frees later work
  v_and_b32 v[vTemp], 7, v[vThread]  // [asm-opt] moved from line 73: fills a stall or frees later work
  s_mov_b32 s[sGroupM], ttmp9
  s_mov_b32 s[sStep+1], 0  // [asm-opt] moved from line 64: fills a stall or frees later work
  s_and_b32 s[sGroupN], ttmp7, 0xffff

  v_lshlrev_b32 v[vTemp], 4, v[vTemp]  // [asm-opt] moved from line 74: fills a stall or frees later work
  v_mul_u32_u24 v[vWrite], LDS_PITCH, v[vRow]  // [asm-opt] moved from line 85: fills a stall or frees later work
  v_add_nc_u32 v[vWrite], v[vWrite], v[vTemp]  // [asm-opt] moved from line 86: fills a stall or frees later work
  s_wait_kmcnt 0x0  // [asm-opt] s_load_b256 at line 57 writes s[4:11] [CT-KM]
  // Point at the 128 rows of A and of B that this workgroup reads.
  s_lshl_b32 s[sRowBytes], s[sK], 1
  v_mul_lo_u32 v[vLoad], v[vRow], s[sRowBytes]  // [asm-opt] moved from line 75: fills a stall or frees later work
  s_lshl_b32 s[sTemp], s[sRowBytes], 7
  s_mul_i32 s[sStep], s[sGroupM], s[sTemp]
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]
  s_mul_i32 s[sStep], s[sGroupN], s[sTemp]

  v_add_nc_u32 v[vLoad], v[vLoad], v[vTemp]
  // Put the first tile in LDS, and start loading the second.
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]  // [asm-opt] moved from line 101: starts earlier to hide its latency
  s_lshl_b32 s[sTemp], s[sRowBytes], 4
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]  // [asm-opt] moved from line 68: lets more urgent work go first
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]  // [asm-opt] moved from line 109: starts earlier to hide its latency
  v_add_nc_u32 v[vLoad+1], s[sTemp], v[vLoad]
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]  // [asm-opt] moved from line 102: starts earlier to hide its latency
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]  // [asm-opt] moved from line 110: starts earlier to hide its latency
  s_lshr_b32 s[sTrips], s[sK], 6  // [asm-opt] moved from line 69: lets more urgent work go first
  v_add_nc_u32 v[vLoad+2], s[sTemp], v[vLoad+1]
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]  // [asm-opt] moved from line 103: starts earlier to hide its latency
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]  // [asm-opt] moved from line 111: starts earlier to hide its latency
  s_cmp_gt_u32 s[sTrips], 1  // [asm-opt] moved from line 140: fills a stall or frees later work
  v_add_nc_u32 v[vLoad+3], s[sTemp], v[vLoad+2]
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]  // [asm-opt] moved from line 104: starts earlier to hide its latency
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]  // [asm-opt] moved from line 112: starts earlier to hide its latency
  s_cselect_b32 s[sStep], TILE_ROW_BYTES, 0                     // past the end, load the last tile again  // [asm-opt] moved from line 141: fills a stall or frees later work
  v_add_nc_u32 v[vLoad+4], s[sTemp], v[vLoad+3]
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]  // [asm-opt] moved from line 105: starts earlier to hide its latency
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]  // [asm-opt] moved from line 113: starts earlier to hide its latency
  v_add_nc_u32 v[vLoad+5], s[sTemp], v[vLoad+4]
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]  // [asm-opt] moved from line 106: starts earlier to hide its latency
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]  // [asm-opt] moved from line 114: starts earlier to hide its latency
  v_add_nc_u32 v[vLoad+6], s[sTemp], v[vLoad+5]
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]  // [asm-opt] moved from line 107: starts earlier to hide its latency
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]  // [asm-opt] moved from line 115: starts earlier to hide its latency
  v_add_nc_u32 v[vLoad+7], s[sTemp], v[vLoad+6]

  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]  // [asm-opt] moved from line 108: starts earlier to hide its latency
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]  // [asm-opt] moved from line 116: starts earlier to hide its latency
  // Each lane supplies row (lane % 16) of a 16 x 16 tile. The waves form a 2 x 2 grid.
  v_and_b32 v[vRowM], 15, v[vThread]
  v_bfe_u32 v[vTemp], v[vThread], 5, 1
  v_bfe_u32 v[vLaneGroup], v[vThread], 4, 1

  s_set_vgpr_msb DST_IN_BANK_1
  .set index, 0
  // [asm-opt] expanded: .rept 128
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  v_lshl_or_b32 v[vRowN], v[vTemp], 6, v[vRowM]  // [asm-opt] moved from line 91: lets more urgent work go first
  v_lshrrev_b32 v[vTemp], 6, v[vThread]  // [asm-opt] moved from line 92: lets more urgent work go first
  v_mul_u32_u24 v[vReadB], LDS_PITCH, v[vRowN]  // [asm-opt] moved from line 97: lets more urgent work go first
  v_lshl_or_b32 v[vRowM], v[vTemp], 6, v[vRowM]  // [asm-opt] moved from line 93: lets more urgent work go first
  v_lshl_add_u32 v[vReadB], v[vLaneGroup], 4, v[vReadB]  // [asm-opt] moved from line 98: lets more urgent work go first
  v_mul_u32_u24 v[vReadA], LDS_PITCH, v[vRowM]  // [asm-opt] moved from line 95: lets more urgent work go first
  v_lshl_add_u32 v[vReadA], v[vLaneGroup], 4, v[vReadA]  // [asm-opt] moved from line 96: lets more urgent work go first
    s_wait_xcnt 0x1  // [asm-opt] global_load_b128 at line 108 reads s[4:5] [XC-WAR]
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]  // [asm-opt] moved from line 142: fills a stall or frees later work
    s_wait_xcnt 0x0  // [asm-opt] global_load_b128 at line 116 reads s[6:7] [XC-WAR]
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]  // [asm-opt] moved from line 143: fills a stall or frees later work
    s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 101 writes v[24:27] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA:vNextA+3]  // [asm-opt] moved from line 124: spreads memory traffic
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]  // [asm-opt] moved from line 144: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0xe  // [asm-opt] global_load_b128 at line 102 writes v[28:31] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:16*LDS_PITCH  // [asm-opt] moved from line 125: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]  // [asm-opt] moved from line 145: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0xd  // [asm-opt] global_load_b128 at line 103 writes v[32:35] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:32*LDS_PITCH  // [asm-opt] moved from line 126: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]  // [asm-opt] moved from line 146: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0xc  // [asm-opt] global_load_b128 at line 104 writes v[36:39] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:48*LDS_PITCH  // [asm-opt] moved from line 127: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]  // [asm-opt] moved from line 147: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0xb  // [asm-opt] global_load_b128 at line 105 writes v[40:43] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+16:vNextA+19] offset:64*LDS_PITCH  // [asm-opt] moved from line 128: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]  // [asm-opt] moved from line 148: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0xa  // [asm-opt] global_load_b128 at line 106 writes v[44:47] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+20:vNextA+23] offset:80*LDS_PITCH  // [asm-opt] moved from line 129: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]  // [asm-opt] moved from line 149: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0x9  // [asm-opt] global_load_b128 at line 107 writes v[48:51] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+24:vNextA+27] offset:96*LDS_PITCH  // [asm-opt] moved from line 130: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]  // [asm-opt] moved from line 150: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_wait_loadcnt 0x8  // [asm-opt] global_load_b128 at line 108 writes v[52:55] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+28:vNextA+31] offset:112*LDS_PITCH  // [asm-opt] moved from line 131: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B  // [asm-opt] moved from line 132: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+16*LDS_PITCH  // [asm-opt] moved from line 133: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+32*LDS_PITCH  // [asm-opt] moved from line 134: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+48*LDS_PITCH  // [asm-opt] moved from line 135: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+16:vNextB+19] offset:LDS_B+64*LDS_PITCH  // [asm-opt] moved from line 136: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+20:vNextB+23] offset:LDS_B+80*LDS_PITCH  // [asm-opt] moved from line 137: spreads memory traffic
  ds_store_b128 v[vWrite], v[vNextB+24:vNextB+27] offset:LDS_B+96*LDS_PITCH  // [asm-opt] moved from line 138: spreads memory traffic
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]  // [asm-opt] moved from line 151: starts earlier to hide its latency
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]  // [asm-opt] moved from line 152: starts earlier to hide its latency
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]  // [asm-opt] moved from line 153: starts earlier to hide its latency
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]  // [asm-opt] moved from line 154: starts earlier to hide its latency
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]  // [asm-opt] moved from line 155: starts earlier to hide its latency
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]  // [asm-opt] moved from line 156: starts earlier to hide its latency
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]  // [asm-opt] moved from line 157: starts earlier to hide its latency
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]  // [asm-opt] moved from line 158: starts earlier to hide its latency
    s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 116 writes v[84:87] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+28:vNextB+31] offset:LDS_B+112*LDS_PITCH  // [asm-opt] moved from line 139: spreads memory traffic
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]  // [asm-opt] moved from line 159: starts earlier to hide its latency
    s_set_vgpr_msb 0x40  // [asm-opt] banks for the instructions that follow
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    v_mov_b32 v[vSum+index], 0
    .set index, index+1
    s_set_vgpr_msb 0x4000  // [asm-opt] banks for the instructions that follow

.Lloop:
  s_wait_dscnt 0x0  // [asm-opt] finishes ds_store_b128 at line 139 [memory-waits]
  s_barrier_signal -1                                           // the tile is in LDS
  s_barrier_wait -1
  ds_load_b128 v[vB:vB+3], v[vReadB] offset:LDS_B
  ds_load_b128 v[vB+4:vB+7], v[vReadB] offset:LDS_B+32
  ds_load_b128 v[vA:vA+3], v[vReadA]  // [asm-opt] moved from line 172: starts earlier to hide its latency
  ds_load_b128 v[vA+4:vA+7], v[vReadA] offset:32  // [asm-opt] moved from line 173: starts earlier to hide its latency
  ds_load_b128 v[vB+8:vB+11], v[vReadB] offset:LDS_B+16*LDS_PITCH
  ds_load_b128 v[vB+12:vB+15], v[vReadB] offset:LDS_B+16*LDS_PITCH+32
  ds_load_b128 v[vB+16:vB+19], v[vReadB] offset:LDS_B+32*LDS_PITCH
  ds_load_b128 v[vB+20:vB+23], v[vReadB] offset:LDS_B+32*LDS_PITCH+32
  ds_load_b128 v[vB+24:vB+27], v[vReadB] offset:LDS_B+48*LDS_PITCH
  ds_load_b128 v[vB+28:vB+31], v[vReadB] offset:LDS_B+48*LDS_PITCH+32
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
  s_cmp_gt_u32 s[sTrips], 2  // [asm-opt] moved from line 248: fills a stall or frees later work
  s_cselect_b32 s[sStep], TILE_ROW_BYTES, 0                     // past the end, load the last tile again  // [asm-opt] moved from line 249: fills a stall or frees later work
  s_wait_xcnt 0x8  // [asm-opt] global_load_b128 at line 151 reads s[4:5] [XC-WAR]
  s_add_nc_u64 s[sA:sA+1], s[sA:sA+1], s[sStep:sStep+1]  // [asm-opt] moved from line 250: fills a stall or frees later work
  s_wait_dscnt 0x18  // [asm-opt] ds_load_b128 at line 173 writes v[92:95] [CT-DS]
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum:vSum+7], v[vB:vB+7], v[vA:vA+7], v[vSum:vSum+7] matrix_b_reuse  // [asm-opt] moved from line 197: keeps the matrix pipe busy
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  ds_load_b128 v[vA+48:vA+51], v[vReadA] offset:32*LDS_PITCH+64
  ds_load_b128 v[vA+52:vA+55], v[vReadA] offset:32*LDS_PITCH+96
  s_wait_dscnt 0x18  // [asm-opt] ds_load_b128 at line 167 writes v[164:167] [CT-DS]
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+8:vSum+15], v[vB+8:vB+15], v[vA:vA+7], v[vSum+8:vSum+15] matrix_b_reuse  // [asm-opt] moved from line 198: lets other work start first, then covers its latency
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  ds_load_b128 v[vA+56:vA+59], v[vReadA] offset:48*LDS_PITCH+64
  ds_load_b128 v[vA+60:vA+63], v[vReadA] offset:48*LDS_PITCH+96
  s_wait_dscnt 0x18  // [asm-opt] ds_load_b128 at line 169 writes v[172:175] [CT-DS]
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+16:vSum+23], v[vB+16:vB+23], v[vA:vA+7], v[vSum+16:vSum+23] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  s_wait_xcnt 0x0  // [asm-opt] global_load_b128 at line 159 reads s[6:7] [XC-WAR]
  s_add_nc_u64 s[sB:sB+1], s[sB:sB+1], s[sStep:sStep+1]  // [asm-opt] moved from line 251: runs in the shadow of a matrix instruction
  s_wait_dscnt 0x16  // [asm-opt] ds_load_b128 at line 171 writes v[180:183] [CT-DS]
  v_wmma_f32_16x16x32_f16 v[vSum+24:vSum+31], v[vB+24:vB+31], v[vA:vA+7], v[vSum+24:vSum+31]
  s_wait_dscnt 0x14  // [asm-opt] ds_load_b128 at line 175 writes v[100:103] [CT-DS]
  v_wmma_f32_16x16x32_f16 v[vSum+32:vSum+39], v[vB:vB+7], v[vA+8:vA+15], v[vSum+32:vSum+39] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+40:vSum+47], v[vB+8:vB+15], v[vA+8:vA+15], v[vSum+40:vSum+47] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+48:vSum+55], v[vB+16:vB+23], v[vA+8:vA+15], v[vSum+48:vSum+55] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+56:vSum+63], v[vB+24:vB+31], v[vA+8:vA+15], v[vSum+56:vSum+63]
  s_wait_dscnt 0x10  // [asm-opt] finishes ds_load_b128 at line 179, which later code counts on
  v_wmma_f32_16x16x32_f16 v[vSum+64:vSum+71], v[vB:vB+7], v[vA+16:vA+23], v[vSum+64:vSum+71] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+72:vSum+79], v[vB+8:vB+15], v[vA+16:vA+23], v[vSum+72:vSum+79] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+80:vSum+87], v[vB+16:vB+23], v[vA+16:vA+23], v[vSum+80:vSum+87] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+88:vSum+95], v[vB+24:vB+31], v[vA+16:vA+23], v[vSum+88:vSum+95]
  v_wmma_f32_16x16x32_f16 v[vSum+96:vSum+103], v[vB:vB+7], v[vA+24:vA+31], v[vSum+96:vSum+103] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  v_wmma_f32_16x16x32_f16 v[vSum+104:vSum+111], v[vB+8:vB+15], v[vA+24:vA+31], v[vSum+104:vSum+111] matrix_b_reuse  // [asm-opt] the next matrix instruction reuses an operand [RU-SAFE]
  s_wait_dscnt 0x0  // [asm-opt] finishes ds_load_b128 at line 195, which later code counts on
  s_barrier_signal -1                                           // every wave has read it
  s_barrier_wait -1
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 144 writes v[24:27] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA:vNextA+3]
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA:vNextA+3], v[vLoad], s[sA:sA+1]  // [asm-opt] moved from line 252: starts earlier to hide its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 145 writes v[28:31] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:16*LDS_PITCH
  global_load_b128 v[vNextA+4:vNextA+7], v[vLoad+1], s[sA:sA+1]  // [asm-opt] moved from line 253: starts earlier to hide its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 146 writes v[32:35] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:32*LDS_PITCH
  global_load_b128 v[vNextA+8:vNextA+11], v[vLoad+2], s[sA:sA+1]  // [asm-opt] moved from line 254: starts earlier to hide its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 147 writes v[36:39] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:48*LDS_PITCH
  global_load_b128 v[vNextA+12:vNextA+15], v[vLoad+3], s[sA:sA+1]  // [asm-opt] moved from line 255: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+112:vSum+119], v[vB+16:vB+23], v[vA+24:vA+31], v[vSum+112:vSum+119] matrix_b_reuse  // [asm-opt] moved from line 211: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 148 writes v[40:43] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+16:vNextA+19] offset:64*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+16:vNextA+19], v[vLoad+4], s[sA:sA+1]  // [asm-opt] moved from line 256: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+120:vSum+127], v[vB+24:vB+31], v[vA+24:vA+31], v[vSum+120:vSum+127]  // [asm-opt] moved from line 212: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 149 writes v[44:47] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+20:vNextA+23] offset:80*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+20:vNextA+23], v[vLoad+5], s[sA:sA+1]  // [asm-opt] moved from line 257: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum:vSum+7], v[vB+32:vB+39], v[vA+32:vA+39], v[vSum:vSum+7] matrix_b_reuse  // [asm-opt] moved from line 213: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 150 writes v[48:51] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+24:vNextA+27] offset:96*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+24:vNextA+27], v[vLoad+6], s[sA:sA+1]  // [asm-opt] moved from line 258: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+8:vSum+15], v[vB+40:vB+47], v[vA+32:vA+39], v[vSum+8:vSum+15] matrix_b_reuse  // [asm-opt] moved from line 214: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 151 writes v[52:55] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextA+28:vNextA+31] offset:112*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextA+28:vNextA+31], v[vLoad+7], s[sA:sA+1]  // [asm-opt] moved from line 259: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+16:vSum+23], v[vB+48:vB+55], v[vA+32:vA+39], v[vSum+16:vSum+23] matrix_b_reuse  // [asm-opt] moved from line 215: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 152 writes v[56:59] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB:vNextB+3], v[vLoad], s[sB:sB+1]  // [asm-opt] moved from line 260: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+24:vSum+31], v[vB+56:vB+63], v[vA+32:vA+39], v[vSum+24:vSum+31]  // [asm-opt] moved from line 216: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 153 writes v[60:63] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+16*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+4:vNextB+7], v[vLoad+1], s[sB:sB+1]  // [asm-opt] moved from line 261: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+32:vSum+39], v[vB+32:vB+39], v[vA+40:vA+47], v[vSum+32:vSum+39] matrix_b_reuse  // [asm-opt] moved from line 217: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 154 writes v[64:67] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+32*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+8:vNextB+11], v[vLoad+2], s[sB:sB+1]  // [asm-opt] moved from line 262: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+40:vSum+47], v[vB+40:vB+47], v[vA+40:vA+47], v[vSum+40:vSum+47] matrix_b_reuse  // [asm-opt] moved from line 218: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 155 writes v[68:71] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+48*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+12:vNextB+15], v[vLoad+3], s[sB:sB+1]  // [asm-opt] moved from line 263: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+48:vSum+55], v[vB+48:vB+55], v[vA+40:vA+47], v[vSum+48:vSum+55] matrix_b_reuse  // [asm-opt] moved from line 219: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 156 writes v[72:75] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+16:vNextB+19] offset:LDS_B+64*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+16:vNextB+19], v[vLoad+4], s[sB:sB+1]  // [asm-opt] moved from line 264: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+56:vSum+63], v[vB+56:vB+63], v[vA+40:vA+47], v[vSum+56:vSum+63]  // [asm-opt] moved from line 220: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 157 writes v[76:79] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+20:vNextB+23] offset:LDS_B+80*LDS_PITCH
  v_wmma_f32_16x16x32_f16 v[vSum+64:vSum+71], v[vB+32:vB+39], v[vA+48:vA+55], v[vSum+64:vSum+71] matrix_b_reuse  // [asm-opt] moved from line 221: lets other work start first, then covers its latency
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+20:vNextB+23], v[vLoad+5], s[sB:sB+1]  // [asm-opt] moved from line 265: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+72:vSum+79], v[vB+40:vB+47], v[vA+48:vA+55], v[vSum+72:vSum+79] matrix_b_reuse  // [asm-opt] moved from line 222: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 158 writes v[80:83] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+24:vNextB+27] offset:LDS_B+96*LDS_PITCH
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+24:vNextB+27], v[vLoad+6], s[sB:sB+1]  // [asm-opt] moved from line 266: starts earlier to hide its latency
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+80:vSum+87], v[vB+48:vB+55], v[vA+48:vA+55], v[vSum+80:vSum+87] matrix_b_reuse  // [asm-opt] moved from line 223: lets other work start first, then covers its latency
  s_wait_loadcnt 0xf  // [asm-opt] global_load_b128 at line 159 writes v[84:87] [CT-LOAD]
  ds_store_b128 v[vWrite], v[vNextB+28:vNextB+31] offset:LDS_B+112*LDS_PITCH
  v_wmma_f32_16x16x32_f16 v[vSum+88:vSum+95], v[vB+56:vB+63], v[vA+48:vA+55], v[vSum+88:vSum+95]  // [asm-opt] moved from line 224: lets other work start first, then covers its latency
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  global_load_b128 v[vNextB+28:vNextB+31], v[vLoad+7], s[sB:sB+1]
  s_sub_co_u32 s[sTrips], s[sTrips], 1
  s_cmp_lg_u32 s[sTrips], 0
  s_set_vgpr_msb 0x50  // [asm-opt] banks for the instructions that follow
  v_wmma_f32_16x16x32_f16 v[vSum+96:vSum+103], v[vB+32:vB+39], v[vA+56:vA+63], v[vSum+96:vSum+103] matrix_b_reuse  // [asm-opt] moved from line 225: lets other work start first, then covers its latency
  v_wmma_f32_16x16x32_f16 v[vSum+104:vSum+111], v[vB+40:vB+47], v[vA+56:vA+63], v[vSum+104:vSum+111] matrix_b_reuse  // [asm-opt] moved from line 226: lets other work start first, then covers its latency
  v_wmma_f32_16x16x32_f16 v[vSum+112:vSum+119], v[vB+48:vB+55], v[vA+56:vA+63], v[vSum+112:vSum+119] matrix_b_reuse  // [asm-opt] moved from line 227: lets other work start first, then covers its latency
  v_wmma_f32_16x16x32_f16 v[vSum+120:vSum+127], v[vB+56:vB+63], v[vA+56:vA+63], v[vSum+120:vSum+127]  // [asm-opt] moved from line 228: lets other work start first, then covers its latency
  s_set_vgpr_msb 0x5000  // [asm-opt] banks for the instructions that follow
  s_cbranch_scc1 .Lloop

  v_and_b32 v[vTemp], 64, v[vRowN]  // [asm-opt] moved from line 275: fills a stall or frees later work
  // B was the first operand, so a lane holds eight neighbouring columns of one row of each tile.
  v_lshl_add_u32 v[vRow], s[sGroupM], 7, v[vRowM]
  v_lshl_add_u32 v[vTemp], v[vLaneGroup], 3, v[vTemp]  // [asm-opt] moved from line 276: fills a stall or frees later work
  s_wait_xcnt 0x7  // [asm-opt] global_load_b128 at line 260 reads v16 [XC-WAR]
  v_mul_lo_u32 v[vStore], v[vRow], s[sN]
  v_lshl_add_u32 v[vTemp], s[sGroupN], 7, v[vTemp]
  v_add_lshl_u32 v[vStore], v[vStore], v[vTemp], 2
  s_set_vgpr_msb SRC1_IN_BANK_1
  global_store_b128 v[vStore], v[vSum:vSum+3], s[sC:sC+1]
  global_store_b128 v[vStore], v[vSum+4:vSum+7], s[sC:sC+1] offset:16
  global_store_b128 v[vStore], v[vSum+8:vSum+11], s[sC:sC+1] offset:64
  global_store_b128 v[vStore], v[vSum+12:vSum+15], s[sC:sC+1] offset:80
  global_store_b128 v[vStore], v[vSum+16:vSum+19], s[sC:sC+1] offset:128
  global_store_b128 v[vStore], v[vSum+20:vSum+23], s[sC:sC+1] offset:144
  global_store_b128 v[vStore], v[vSum+24:vSum+27], s[sC:sC+1] offset:192
  global_store_b128 v[vStore], v[vSum+28:vSum+31], s[sC:sC+1] offset:208
  s_lshl_b32 s[sTemp], s[sN], 6  // [asm-opt] moved from line 279: lets more urgent work go first
  s_wait_xcnt 0xe  // [asm-opt] global_load_b128 at line 261 reads v17 [XC-WAR]
  s_set_vgpr_msb 0x400  // [asm-opt] banks for the instructions that follow
  v_add_nc_u32 v[vStore+1], s[sTemp], v[vStore]  // [asm-opt] moved from line 280: lets more urgent work go first
  s_set_vgpr_msb 0x4  // [asm-opt] banks for the instructions that follow
  global_store_b128 v[vStore+1], v[vSum+32:vSum+35], s[sC:sC+1]
  global_store_b128 v[vStore+1], v[vSum+36:vSum+39], s[sC:sC+1] offset:16
  global_store_b128 v[vStore+1], v[vSum+40:vSum+43], s[sC:sC+1] offset:64
  global_store_b128 v[vStore+1], v[vSum+44:vSum+47], s[sC:sC+1] offset:80
  global_store_b128 v[vStore+1], v[vSum+48:vSum+51], s[sC:sC+1] offset:128
  global_store_b128 v[vStore+1], v[vSum+52:vSum+55], s[sC:sC+1] offset:144
  global_store_b128 v[vStore+1], v[vSum+56:vSum+59], s[sC:sC+1] offset:192
  global_store_b128 v[vStore+1], v[vSum+60:vSum+63], s[sC:sC+1] offset:208
  s_wait_xcnt 0x15  // [asm-opt] global_load_b128 at line 262 reads v18 [XC-WAR]
  s_set_vgpr_msb 0x400  // [asm-opt] banks for the instructions that follow
  v_add_nc_u32 v[vStore+2], s[sTemp], v[vStore+1]  // [asm-opt] moved from line 281: lets more urgent work go first
  s_set_vgpr_msb 0x4  // [asm-opt] banks for the instructions that follow
  global_store_b128 v[vStore+2], v[vSum+64:vSum+67], s[sC:sC+1]
  global_store_b128 v[vStore+2], v[vSum+68:vSum+71], s[sC:sC+1] offset:16
  global_store_b128 v[vStore+2], v[vSum+72:vSum+75], s[sC:sC+1] offset:64
  s_wait_xcnt 0x17  // [asm-opt] global_load_b128 at line 263 reads v19 [XC-WAR]
  s_set_vgpr_msb 0x400  // [asm-opt] banks for the instructions that follow
  v_add_nc_u32 v[vStore+3], s[sTemp], v[vStore+2]  // [asm-opt] moved from line 282: lets more urgent work go first
  s_set_vgpr_msb 0x4  // [asm-opt] banks for the instructions that follow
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
