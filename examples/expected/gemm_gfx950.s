// A GEMM for gfx950 with no waits and no nops.
//
// C = A * transpose(B). A is M x K and B is N x K, both f16; C is M x N, f32; all are row-major and under
// 4 GiB. M and N are multiples of 128, K of 64. Launch (M / 128, N / 128) workgroups of 256 threads, with
// the arguments a, b, c, N, K. Each of the four waves computes 64 x 64 results, as 4 x 4 tiles of 16 x 16.
//
// The code is in the order that is easiest to write: reads, then matrix instructions, then writes, then loads.
// It is not safe to run until rocm-asm-opt has added its waits and nops.

.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.amdhsa_code_object_version 5

.set TILE_ROW_BYTES, 128          // 64 values of K
.set LDS_PITCH, TILE_ROW_BYTES+16 // padded against bank conflicts
.set LDS_B, 128*LDS_PITCH         // B's tile follows A's
.set RAW_BUFFER, 0x20000          // the last word of a buffer descriptor

.set sKernarg, 0
.set sGroupM, 2                   // the workgroup's place in C
.set sGroupN, 3
.set sA, 4                        // the arguments, in order
.set sB, 6
.set sC, 8
.set sN, 10
.set sK, 11
.set sRowBytes, 12                // of A and B
.set sOffset, 13                  // of the next tile to load, within a row
.set sLastOffset, 14
.set sTrips, 15
.set sBufferA, 16
.set sBufferB, 20
.set sTemp, 24

.set vThread, 0
.set vTemp, 1
.set vRow, 2
.set vLaneGroup, 3                // lane / 16
.set vRowM, 4                     // the lane's first row of A in the tile
.set vRowN, 5                     // the same for B
.set vReadA, 6                    // LDS addresses
.set vReadB, 7
.set vWrite, 8
.set vLoad, 12                    // 4 offsets into A and B, 32 rows apart
.set vStore, 12                   // 4 offsets into C, after the loop
.set vNextA, 16                   // 16 each: the next tile on its way to LDS
.set vNextB, 32
.set vA, 48                       // 32 each: 2 steps of K, 4 tiles, 4 registers
.set vB, 80
.set aSum, 0                      // 64: 4 x 4 tiles, 4 registers

.text
.globl gemm_gfx950
.p2align 8
.type gemm_gfx950,@function
gemm_gfx950:
  s_load_dwordx8 s[sA:sA+7], s[sKernarg:sKernarg+1], 0

  // Eight threads copy one row of a tile, 16 bytes each.
  v_lshrrev_b32 v[vRow], 3, v[vThread]  // [asm-opt] moved from line 75: fills a stall or frees later work
  v_and_b32 v[vTemp], 7, v[vThread]  // [asm-opt] moved from line 76: fills a stall or frees later work
  v_lshlrev_b32 v[vTemp], 4, v[vTemp]  // [asm-opt] moved from line 77: fills a stall or frees later work
  s_mov_b32 s[sBufferA+3], RAW_BUFFER  // [asm-opt] moved from line 64: fills a stall or frees later work
  s_mov_b32 s[sOffset], 0  // [asm-opt] moved from line 70: fills a stall or frees later work
  s_mov_b32 s[sBufferB+3], RAW_BUFFER  // [asm-opt] moved from line 69: fills a stall or frees later work
  v_mul_u32_u24 v[vWrite], LDS_PITCH, v[vRow]  // [asm-opt] moved from line 84: fills a stall or frees later work
  v_add_u32 v[vWrite], v[vWrite], v[vTemp]  // [asm-opt] moved from line 85: fills a stall or frees later work
  s_waitcnt lgkmcnt(0)  // [asm-opt] s_load_dwordx8 at line 56 writes s[4:11] [wait-smem]
  // Buffer descriptors for the 128 rows of A and of B that this workgroup reads.
  s_lshl_b32 s[sRowBytes], s[sK], 1
  s_lshl_b32 s[sBufferA+2], s[sRowBytes], 7
  s_mul_i32 s[sTemp], s[sGroupM], s[sBufferA+2]
  v_mul_lo_u32 v[vLoad], v[vRow], s[sRowBytes]  // [asm-opt] moved from line 78: fills a stall or frees later work
  s_add_u32 s[sBufferA], s[sA], s[sTemp]
  v_add_u32 v[vLoad], v[vLoad], v[vTemp]  // [asm-opt] moved from line 79: fills a stall or frees later work
  s_addc_u32 s[sBufferA+1], s[sA+1], 0
  // Put the first tile in LDS, and start loading the second.
  buffer_load_dwordx4 v[vNextA:vNextA+3], v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 100: starts earlier to hide its latency
  s_lshl_b32 s[sBufferB+2], s[sRowBytes], 7
  s_mul_i32 s[sTemp], s[sGroupN], s[sBufferB+2]
  s_add_u32 s[sBufferB], s[sB], s[sTemp]
  s_addc_u32 s[sBufferB+1], s[sB+1], 0

  s_lshl_b32 s[sTemp], s[sRowBytes], 5
  v_add_u32 v[vLoad+1], s[sTemp], v[vLoad]
  buffer_load_dwordx4 v[vNextA+4:vNextA+7], v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 101: starts earlier to hide its latency
  v_add_u32 v[vLoad+2], s[sTemp], v[vLoad+1]
  buffer_load_dwordx4 v[vNextA+8:vNextA+11], v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 102: starts earlier to hide its latency
  v_add_u32 v[vLoad+3], s[sTemp], v[vLoad+2]

  buffer_load_dwordx4 v[vNextA+12:vNextA+15], v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 103: starts earlier to hide its latency
  s_sub_u32 s[sLastOffset], s[sRowBytes], TILE_ROW_BYTES  // [asm-opt] moved from line 71: lets more urgent work go first
  buffer_load_dwordx4 v[vNextB:vNextB+3], v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 104: starts earlier to hide its latency
  // Each lane supplies row (lane % 16) of a 16 x 16 tile. The waves form a 2 x 2 grid.
  v_and_b32 v[vRowM], 15, v[vThread]
  v_bfe_u32 v[vTemp], v[vThread], 6, 1
  v_lshl_or_b32 v[vRowN], v[vTemp], 6, v[vRowM]
  v_lshrrev_b32 v[vTemp], 7, v[vThread]
  v_lshl_or_b32 v[vRowM], v[vTemp], 6, v[vRowM]
  v_bfe_u32 v[vLaneGroup], v[vThread], 4, 2
  v_mul_u32_u24 v[vReadA], LDS_PITCH, v[vRowM]
  v_mul_u32_u24 v[vReadB], LDS_PITCH, v[vRowN]  // [asm-opt] moved from line 96: lets more urgent work go first
  buffer_load_dwordx4 v[vNextB+4:vNextB+7], v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 105: starts earlier to hide its latency
  v_lshl_add_u32 v[vReadA], v[vLaneGroup], 4, v[vReadA]
  v_lshl_add_u32 v[vReadB], v[vLaneGroup], 4, v[vReadB]

  .set index, 0
  // [asm-opt] expanded: .rept 64
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
  buffer_load_dwordx4 v[vNextB+8:vNextB+11], v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 106: spreads memory traffic
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
  s_lshr_b32 s[sTrips], s[sK], 6  // [asm-opt] moved from line 72: lets more urgent work go first
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
  buffer_load_dwordx4 v[vNextB+12:vNextB+15], v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 107: spreads memory traffic
  s_add_u32 s[sOffset], s[sOffset], TILE_ROW_BYTES  // [asm-opt] moved from line 121: fills a stall or frees later work
  s_min_u32 s[sOffset], s[sOffset], s[sLastOffset]              // past the end, load the last tile again  // [asm-opt] moved from line 122: fills a stall or frees later work
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 100 writes v[16:19] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextA:vNextA+3]
  buffer_load_dwordx4 v[vNextA:vNextA+3], v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 123: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 101 writes v[20:23] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:32*LDS_PITCH
  buffer_load_dwordx4 v[vNextA+4:vNextA+7], v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 124: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 102 writes v[24:27] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:64*LDS_PITCH
  buffer_load_dwordx4 v[vNextA+8:vNextA+11], v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 125: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 103 writes v[28:31] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:96*LDS_PITCH
  buffer_load_dwordx4 v[vNextA+12:vNextA+15], v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 126: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 104 writes v[32:35] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B
  buffer_load_dwordx4 v[vNextB:vNextB+3], v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 127: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 105 writes v[36:39] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+32*LDS_PITCH
  buffer_load_dwordx4 v[vNextB+4:vNextB+7], v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 128: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 106 writes v[40:43] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+64*LDS_PITCH
  buffer_load_dwordx4 v[vNextB+8:vNextB+11], v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 129: starts earlier to hide its latency
  s_waitcnt vmcnt(7)  // [asm-opt] buffer_load_dwordx4 at line 107 writes v[44:47] [wait-vm]
  ds_write_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+96*LDS_PITCH
  buffer_load_dwordx4 v[vNextB+12:vNextB+15], v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen

.Lloop:
  s_waitcnt lgkmcnt(0)  // [asm-opt] finishes ds_write_b128 at line 120 [memory-waits]
  s_barrier                                                     // the tile is in LDS
  ds_read_b128 v[vB:vB+3], v[vReadB] offset:LDS_B
  ds_read_b128 v[vA:vA+3], v[vReadA]  // [asm-opt] moved from line 138: starts earlier to hide its latency
  ds_read_b128 v[vB+4:vB+7], v[vReadB] offset:LDS_B+16*LDS_PITCH
  s_add_u32 s[sOffset], s[sOffset], TILE_ROW_BYTES  // [asm-opt] moved from line 191: fills a stall or frees later work
  ds_read_b128 v[vB+8:vB+11], v[vReadB] offset:LDS_B+32*LDS_PITCH
  s_sub_u32 s[sTrips], s[sTrips], 1  // [asm-opt] moved from line 201: fills a stall or frees later work
  ds_read_b128 v[vB+12:vB+15], v[vReadB] offset:LDS_B+48*LDS_PITCH
  ds_read_b128 v[vA+4:vA+7], v[vReadA] offset:16*LDS_PITCH
  s_waitcnt lgkmcnt(4)  // [asm-opt] ds_read_b128 at line 138 writes v[48:51] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB:vB+3], v[vA:vA+3], a[aSum:aSum+3]
  s_min_u32 s[sOffset], s[sOffset], s[sLastOffset]              // past the end, load the last tile again  // [asm-opt] moved from line 192: runs in the shadow of a matrix instruction
  s_cmp_lg_u32 s[sTrips], 0  // [asm-opt] moved from line 202: runs in the shadow of a matrix instruction
  s_waitcnt lgkmcnt(3)  // [asm-opt] ds_read_b128 at line 135 writes v[84:87] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+4:vB+7], v[vA:vA+3], a[aSum+4:aSum+7]
  s_waitcnt lgkmcnt(2)  // [asm-opt] ds_read_b128 at line 136 writes v[88:91] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+8:vB+11], v[vA:vA+3], a[aSum+8:aSum+11]
  ds_read_b128 v[vA+28:vA+31], v[vReadA] offset:48*LDS_PITCH+64  // [asm-opt] moved from line 149: starts earlier to hide its latency
  s_waitcnt lgkmcnt(2)  // [asm-opt] ds_read_b128 at line 137 writes v[92:95] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+12:vB+15], v[vA:vA+3], a[aSum+12:aSum+15]
  ds_read_b128 v[vA+8:vA+11], v[vReadA] offset:32*LDS_PITCH  // [asm-opt] moved from line 140: spreads memory traffic between matrix instructions
  s_waitcnt lgkmcnt(2)  // [asm-opt] ds_read_b128 at line 139 writes v[52:55] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB:vB+3], v[vA+4:vA+7], a[aSum+16:aSum+19]
  ds_read_b128 v[vA+16:vA+19], v[vReadA] offset:64  // [asm-opt] moved from line 146: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+8:vB+11], v[vA+4:vA+7], a[aSum+24:aSum+27]
  ds_read_b128 v[vA+12:vA+15], v[vReadA] offset:48*LDS_PITCH  // [asm-opt] moved from line 141: spreads memory traffic between matrix instructions
  ds_read_b128 v[vB+28:vB+31], v[vReadB] offset:LDS_B+48*LDS_PITCH+64  // [asm-opt] moved from line 145: spreads memory traffic between matrix instructions
  ds_read_b128 v[vB+24:vB+27], v[vReadB] offset:LDS_B+32*LDS_PITCH+64  // [asm-opt] moved from line 144: spreads memory traffic between matrix instructions
  ds_read_b128 v[vA+24:vA+27], v[vReadA] offset:32*LDS_PITCH+64  // [asm-opt] moved from line 148: spreads memory traffic between matrix instructions
  s_waitcnt lgkmcnt(5)  // [asm-opt] ds_read_b128 at line 140 writes v[56:59] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+12:vB+15], v[vA+8:vA+11], a[aSum+44:aSum+47]  // [asm-opt] moved from line 161: keeps the matrix pipe busy
  ds_read_b128 v[vB+20:vB+23], v[vReadB] offset:LDS_B+16*LDS_PITCH+64  // [asm-opt] moved from line 143: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+8:vB+11], v[vA+8:vA+11], a[aSum+40:aSum+43]
  s_waitcnt lgkmcnt(4)  // [asm-opt] ds_read_b128 at line 141 writes v[60:63] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB:vB+3], v[vA+12:vA+15], a[aSum+48:aSum+51]
  ds_read_b128 v[vB+16:vB+19], v[vReadB] offset:LDS_B+64  // [asm-opt] moved from line 142: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+4:vB+7], v[vA+4:vA+7], a[aSum+20:aSum+23]  // [asm-opt] moved from line 155: lets other work start first, then covers its latency
  ds_read_b128 v[vA+20:vA+23], v[vReadA] offset:16*LDS_PITCH+64  // [asm-opt] moved from line 147: spreads memory traffic between matrix instructions
  s_waitcnt lgkmcnt(4)  // [asm-opt] ds_read_b128 at line 144 writes v[104:107] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+24:vB+27], v[vA+16:vA+19], a[aSum+8:aSum+11]  // [asm-opt] moved from line 168: keeps the matrix pipe busy
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+4:vB+7], v[vA+8:vA+11], a[aSum+36:aSum+39]  // [asm-opt] moved from line 159: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB:vB+3], v[vA+8:vA+11], a[aSum+32:aSum+35]  // [asm-opt] moved from line 158: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+4:vB+7], v[vA+12:vA+15], a[aSum+52:aSum+55]
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+12:vB+15], v[vA+12:vA+15], a[aSum+60:aSum+63]
  s_waitcnt lgkmcnt(1)  // [asm-opt] ds_read_b128 at line 142 writes v[96:99] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB+16:vB+19], v[vA+16:vA+19], a[aSum:aSum+3]
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+12:vB+15], v[vA+4:vA+7], a[aSum+28:aSum+31]  // [asm-opt] moved from line 157: lets other work start first, then covers its latency
  s_waitcnt vmcnt(5) lgkmcnt(0)  // [asm-opt] finishes ds_read_b128 at line 147, which later code counts on
  s_barrier                                                     // every wave has read it  // [asm-opt] moved from line 182: all that it orders is done here
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+8:vB+11], v[vA+12:vA+15], a[aSum+56:aSum+59]  // [asm-opt] moved from line 164: lets other work start first, then covers its latency
  ds_write_b128 v[vWrite], v[vNextA:vNextA+3]  // [asm-opt] moved from line 183: spreads memory traffic between matrix instructions
  buffer_load_dwordx4 v[vNextA:vNextA+3], v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 193: starts earlier to hide its latency
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+28:vB+31], v[vA+24:vA+27], a[aSum+44:aSum+47]  // [asm-opt] moved from line 177: keeps the matrix pipe busy
  ds_write_b128 v[vWrite], v[vNextA+4:vNextA+7] offset:32*LDS_PITCH  // [asm-opt] moved from line 184: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+20:vB+23], v[vA+16:vA+19], a[aSum+4:aSum+7]
  ds_write_b128 v[vWrite], v[vNextA+8:vNextA+11] offset:64*LDS_PITCH  // [asm-opt] moved from line 185: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB+16:vB+19], v[vA+20:vA+23], a[aSum+16:aSum+19]
  buffer_load_dwordx4 v[vNextA+4:vNextA+7], v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 194: starts earlier to hide its latency
  buffer_load_dwordx4 v[vNextA+8:vNextA+11], v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 195: starts earlier to hide its latency
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+20:vB+23], v[vA+20:vA+23], a[aSum+20:aSum+23]
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+20:vB+23], v[vA+24:vA+27], a[aSum+36:aSum+39]
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+20:vB+23], v[vA+28:vA+31], a[aSum+52:aSum+55]
  s_waitcnt vmcnt(5)  // [asm-opt] finishes operations from before this block, as the input does
  ds_write_b128 v[vWrite], v[vNextA+12:vNextA+15] offset:96*LDS_PITCH
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB+16:vB+19], v[vA+24:vA+27], a[aSum+32:aSum+35]  // [asm-opt] moved from line 174: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+28:vB+31], v[vA+20:vA+23], a[aSum+28:aSum+31]  // [asm-opt] moved from line 173: lets other work start first, then covers its latency
  ds_write_b128 v[vWrite], v[vNextB:vNextB+3] offset:LDS_B
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+28:vB+31], v[vA+16:vA+19], a[aSum+12:aSum+15]  // [asm-opt] moved from line 169: lets other work start first, then covers its latency
  buffer_load_dwordx4 v[vNextA+12:vNextA+15], v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen  // [asm-opt] moved from line 196: starts earlier to hide its latency
  buffer_load_dwordx4 v[vNextB:vNextB+3], v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen  // [asm-opt] moved from line 197: starts earlier to hide its latency
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+24:vB+27], v[vA+20:vA+23], a[aSum+24:aSum+27]  // [asm-opt] moved from line 172: lets other work start first, then covers its latency
  ds_write_b128 v[vWrite], v[vNextB+4:vNextB+7] offset:LDS_B+32*LDS_PITCH
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB+16:vB+19], v[vA+28:vA+31], a[aSum+48:aSum+51]  // [asm-opt] moved from line 178: lets other work start first, then covers its latency
  s_waitcnt vmcnt(5)  // [asm-opt] finishes operations from before this block, as the input does
  ds_write_b128 v[vWrite], v[vNextB+8:vNextB+11] offset:LDS_B+64*LDS_PITCH
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+24:vB+27], v[vA+24:vA+27], a[aSum+40:aSum+43]  // [asm-opt] moved from line 176: lets other work start first, then covers its latency
  buffer_load_dwordx4 v[vNextB+4:vNextB+7], v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen
  buffer_load_dwordx4 v[vNextB+8:vNextB+11], v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+24:vB+27], v[vA+28:vA+31], a[aSum+56:aSum+59]  // [asm-opt] moved from line 180: lets other work start first, then covers its latency
  ds_write_b128 v[vWrite], v[vNextB+12:vNextB+15] offset:LDS_B+96*LDS_PITCH  // [asm-opt] moved from line 190: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+28:vB+31], v[vA+28:vA+31], a[aSum+60:aSum+63]  // [asm-opt] moved from line 181: lets other work start first, then covers its latency
  buffer_load_dwordx4 v[vNextB+12:vNextB+15], v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen
  s_cbranch_scc1 .Lloop

  // B was the first operand, so a lane holds four neighbouring columns of one row of each tile.
  v_lshl_add_u32 v[vRow], s[sGroupM], 7, v[vRowM]
  v_mul_lo_u32 v[vStore], v[vRow], s[sN]
  v_and_b32 v[vTemp], 64, v[vRowN]
  v_lshl_add_u32 v[vTemp], v[vLaneGroup], 2, v[vTemp]
  v_lshl_add_u32 v[vTemp], s[sGroupN], 7, v[vTemp]
  v_add_lshl_u32 v[vStore], v[vStore], v[vTemp], 2
  s_lshl_b32 s[sTemp], s[sN], 6
  v_add_u32 v[vStore+1], s[sTemp], v[vStore]
  v_add_u32 v[vStore+2], s[sTemp], v[vStore+1]
  v_add_u32 v[vStore+3], s[sTemp], v[vStore+2]
  global_store_dwordx4 v[vStore], a[aSum:aSum+3], s[sC:sC+1]
  global_store_dwordx4 v[vStore], a[aSum+4:aSum+7], s[sC:sC+1] offset:64
  global_store_dwordx4 v[vStore], a[aSum+8:aSum+11], s[sC:sC+1] offset:128
  global_store_dwordx4 v[vStore], a[aSum+12:aSum+15], s[sC:sC+1] offset:192
  global_store_dwordx4 v[vStore+1], a[aSum+16:aSum+19], s[sC:sC+1]
  global_store_dwordx4 v[vStore+1], a[aSum+20:aSum+23], s[sC:sC+1] offset:64
  global_store_dwordx4 v[vStore+1], a[aSum+24:aSum+27], s[sC:sC+1] offset:128
  global_store_dwordx4 v[vStore+1], a[aSum+28:aSum+31], s[sC:sC+1] offset:192
  global_store_dwordx4 v[vStore+2], a[aSum+32:aSum+35], s[sC:sC+1]
  global_store_dwordx4 v[vStore+2], a[aSum+36:aSum+39], s[sC:sC+1] offset:64
  global_store_dwordx4 v[vStore+2], a[aSum+40:aSum+43], s[sC:sC+1] offset:128
  global_store_dwordx4 v[vStore+2], a[aSum+44:aSum+47], s[sC:sC+1] offset:192
  global_store_dwordx4 v[vStore+3], a[aSum+48:aSum+51], s[sC:sC+1]
  global_store_dwordx4 v[vStore+3], a[aSum+52:aSum+55], s[sC:sC+1] offset:64
  global_store_dwordx4 v[vStore+3], a[aSum+56:aSum+59], s[sC:sC+1] offset:128
  global_store_dwordx4 v[vStore+3], a[aSum+60:aSum+63], s[sC:sC+1] offset:192
  s_endpgm
.Lgemm_gfx950_end:
.size gemm_gfx950, .Lgemm_gfx950_end-gemm_gfx950

.rodata
.p2align 6
.amdhsa_kernel gemm_gfx950
  .amdhsa_group_segment_fixed_size 36864
  .amdhsa_kernarg_size 32
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_next_free_vgpr 176
  .amdhsa_next_free_sgpr 25
  .amdhsa_accum_offset 112
  .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx950
amdhsa.kernels:
  - .name: gemm_gfx950
    .symbol: gemm_gfx950.kd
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
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 31
    .vgpr_count: 176
    .agpr_count: 64
...
.end_amdgpu_metadata
