// A GEMM for gfx950 that loads straight into two LDS buffers, with no waits and no nops.
//
// C = A * transpose(B). A is M x K and B is N x K, both f16; C is M x N, f32; all are row-major and under
// 4 GiB. M and N are multiples of 128, K of 128. Launch (M / 128, N / 128) workgroups of 256 threads, with
// the arguments a, b, c, N, K. Each of the four waves computes 64 x 64 results, as 4 x 4 tiles of 16 x 16.
//
// While one buffer is read the other is filled. Each access names its buffer in a comment, which the tool
// checks. It can also prove from the addresses alone that the two never overlap, since the metadata gives the
// size of the workgroup. The kernel is not safe to run until rocm-asm-opt has added its waits and nops.

.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.amdhsa_code_object_version 5

.set TILE_ROW_BYTES, 128          // 64 values of K
.set LDS_B, 128*TILE_ROW_BYTES    // B's tile follows A's
.set EVEN, 0                      // the two buffers
.set ODD, 2*LDS_B
.set FILL_BYTES, 256*16           // what one load of all four waves brings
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
.set sFill, 25                    // where this wave's part of a fill starts

.set vThread, 0
.set vTemp, 1
.set vRow, 2
.set vLaneGroup, 3                // lane / 16
.set vRowM, 4                     // the lane's first row of A in the tile
.set vRowN, 5                     // the same for B
.set vReadA, 6                    // 2 each: LDS addresses for the steps of K
.set vReadB, 8
.set vLoad, 12                    // 4 offsets into A and B, 32 rows apart
.set vStore, 12                   // 4 offsets into C, after the loop
.set vA, 16                       // 32 each: 2 steps of K, 4 tiles, 4 registers
.set vB, 48
.set aSum, 0                      // 64: 4 x 4 tiles, 4 registers

.text
.globl gemm_lds_buffers_gfx950
.p2align 8
.type gemm_lds_buffers_gfx950,@function
gemm_lds_buffers_gfx950:
  s_load_dwordx8 s[sA:sA+7], s[sKernarg:sKernarg+1], 0

  // A fill cannot pad rows, so against bank conflicts piece p of row r is kept at place p ^ (r % 8).
  // Eight threads copy one row of a tile, 16 bytes each.
  v_lshrrev_b32 v[vRow], 3, v[vThread]  // [asm-opt] moved from line 77: fills a stall or frees later work
  v_xor_b32 v[vTemp], v[vRow], v[vThread]  // [asm-opt] moved from line 78: fills a stall or frees later work
  v_and_b32 v[vTemp], 7, v[vTemp]  // [asm-opt] moved from line 79: fills a stall or frees later work
  v_lshlrev_b32 v[vTemp], 4, v[vTemp]  // [asm-opt] moved from line 80: fills a stall or frees later work
  v_readfirstlane_b32 s[sFill], v[vThread]  // [asm-opt] moved from line 87: fills a stall or frees later work
  s_mov_b32 s[sBufferA+3], RAW_BUFFER  // [asm-opt] moved from line 65: lets more urgent work go first
  s_mov_b32 s[sOffset], 0  // [asm-opt] moved from line 71: fills a stall or frees later work
  s_mov_b32 s[sBufferB+3], RAW_BUFFER  // [asm-opt] moved from line 70: fills a stall or frees later work
  s_waitcnt lgkmcnt(0)  // [asm-opt] s_load_dwordx8 at line 57 writes s[4:11] [wait-smem]
  // Buffer descriptors for the 128 rows of A and of B that this workgroup reads.
  s_lshl_b32 s[sRowBytes], s[sK], 1
  s_lshl_b32 s[sBufferA+2], s[sRowBytes], 7
  s_mul_i32 s[sTemp], s[sGroupM], s[sBufferA+2]
  s_add_u32 s[sBufferA], s[sA], s[sTemp]
  s_addc_u32 s[sBufferA+1], s[sA+1], 0
  s_lshl_b32 s[sBufferB+2], s[sRowBytes], 7
  v_mul_lo_u32 v[vLoad], v[vRow], s[sRowBytes]  // [asm-opt] moved from line 81: fills a stall or frees later work
  s_mul_i32 s[sTemp], s[sGroupN], s[sBufferB+2]
  v_add_u32 v[vLoad], v[vLoad], v[vTemp]  // [asm-opt] moved from line 82: fills a stall or frees later work
  s_add_u32 s[sBufferB], s[sB], s[sTemp]
  s_addc_u32 s[sBufferB+1], s[sB+1], 0

  s_lshl_b32 s[sFill], s[sFill], 4  // [asm-opt] moved from line 88: fills a stall or frees later work
  s_add_u32 m0, s[sFill], EVEN  // [asm-opt] moved from line 105: fills a stall or frees later work
  s_lshl_b32 s[sTemp], s[sRowBytes], 5
  buffer_load_dwordx4 v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 106: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+1*FILL_BYTES  // [asm-opt] moved from line 107: fills a stall or frees later work
  v_add_u32 v[vLoad+1], s[sTemp], v[vLoad]
  buffer_load_dwordx4 v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 108: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+2*FILL_BYTES  // [asm-opt] moved from line 109: fills a stall or frees later work
  v_add_u32 v[vLoad+2], s[sTemp], v[vLoad+1]
  buffer_load_dwordx4 v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 110: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+3*FILL_BYTES  // [asm-opt] moved from line 111: fills a stall or frees later work
  v_add_u32 v[vLoad+3], s[sTemp], v[vLoad+2]

  buffer_load_dwordx4 v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 112: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+LDS_B  // [asm-opt] moved from line 113: fills a stall or frees later work
  // Each lane supplies row (lane % 16) of a 16 x 16 tile. The waves form a 2 x 2 grid.
  v_and_b32 v[vRowM], 15, v[vThread]
  v_bfe_u32 v[vTemp], v[vThread], 6, 1
  v_lshl_or_b32 v[vRowN], v[vTemp], 6, v[vRowM]
  v_lshrrev_b32 v[vTemp], 7, v[vThread]
  v_lshl_or_b32 v[vRowM], v[vTemp], 6, v[vRowM]
  buffer_load_dwordx4 v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 114: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+LDS_B+1*FILL_BYTES  // [asm-opt] moved from line 115: fills a stall or frees later work
  v_bfe_u32 v[vLaneGroup], v[vThread], 4, 2
  v_and_b32 v[vTemp], 7, v[vThread]
  v_xor_b32 v[vTemp], v[vTemp], v[vLaneGroup]
  v_lshlrev_b32 v[vTemp], 4, v[vTemp]
  v_lshl_add_u32 v[vReadA], v[vRowM], 7, v[vTemp]
  v_lshl_add_u32 v[vReadB], v[vRowN], 7, v[vTemp]
  v_xor_b32 v[vReadA+1], 64, v[vReadA]
  v_xor_b32 v[vReadB+1], 64, v[vReadB]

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
  buffer_load_dwordx4 v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 116: spreads memory traffic
  s_add_u32 m0, s[sFill], EVEN+LDS_B+2*FILL_BYTES  // [asm-opt] moved from line 117: lets more urgent work go first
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
  s_sub_u32 s[sLastOffset], s[sRowBytes], TILE_ROW_BYTES  // [asm-opt] moved from line 72: lets more urgent work go first
  s_lshr_b32 s[sTrips], s[sK], 7  // [asm-opt] moved from line 73: lets more urgent work go first
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
    v_accvgpr_write_b32 a[aSum+index], 0
    .set index, index+1
  buffer_load_dwordx4 v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 118: spreads memory traffic
  s_add_u32 m0, s[sFill], EVEN+LDS_B+3*FILL_BYTES  // [asm-opt] moved from line 119: lets more urgent work go first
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
  buffer_load_dwordx4 v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 120: spreads memory traffic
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

.Lloop:
  s_add_u32 m0, s[sFill], ODD  // [asm-opt] moved from line 130: fills a stall or frees later work
  s_add_u32 s[sOffset], s[sOffset], TILE_ROW_BYTES  // [asm-opt] moved from line 129: lets more urgent work go first
  s_waitcnt vmcnt(0)  // [asm-opt] finishes buffer_load_dwordx4 at line 120 [memory-waits]
  s_barrier                                                     // even is full, and every wave has read odd
  buffer_load_dwordx4 v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=odd
  s_add_u32 m0, s[sFill], ODD+1*FILL_BYTES
  ds_read_b128 v[vB:vB+3], v[vReadB] offset:EVEN+LDS_B                    // asm-opt: lds=even  // [asm-opt] moved from line 146: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=odd
  s_add_u32 m0, s[sFill], ODD+2*FILL_BYTES
  ds_read_b128 v[vA:vA+3], v[vReadA] offset:EVEN                          // asm-opt: lds=even  // [asm-opt] moved from line 150: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=odd
  s_add_u32 m0, s[sFill], ODD+3*FILL_BYTES
  ds_read_b128 v[vB+4:vB+7], v[vReadB] offset:EVEN+LDS_B+2048             // asm-opt: lds=even  // [asm-opt] moved from line 147: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=odd
  s_add_u32 m0, s[sFill], ODD+LDS_B
  ds_read_b128 v[vB+8:vB+11], v[vReadB] offset:EVEN+LDS_B+4096            // asm-opt: lds=even
  ds_read_b128 v[vA+4:vA+7], v[vReadA] offset:EVEN+2048                   // asm-opt: lds=even  // [asm-opt] moved from line 151: starts earlier to hide its latency
  ds_read_b128 v[vB+12:vB+15], v[vReadB] offset:EVEN+LDS_B+6144           // asm-opt: lds=even
  ds_read_b128 v[vA+12:vA+15], v[vReadA] offset:EVEN+6144                 // asm-opt: lds=even  // [asm-opt] moved from line 153: starts earlier to hide its latency
  ds_read_b128 v[vA+8:vA+11], v[vReadA] offset:EVEN+4096                  // asm-opt: lds=even
  buffer_load_dwordx4 v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=odd  // [asm-opt] moved from line 139: spreads memory traffic
  s_add_u32 m0, s[sFill], ODD+LDS_B+1*FILL_BYTES  // [asm-opt] moved from line 140: lets more urgent work go first
  ds_read_b128 v[vA+16:vA+19], v[vReadA+1] offset:EVEN                    // asm-opt: lds=even  // [asm-opt] moved from line 158: starts earlier to hide its latency
  ds_read_b128 v[vB+16:vB+19], v[vReadB+1] offset:EVEN+LDS_B              // asm-opt: lds=even
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 150 writes v[16:19] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB:vB+3], v[vA:vA+3], a[aSum:aSum+3]  // [asm-opt] moved from line 162: keeps the matrix pipe busy
  ds_read_b128 v[vB+20:vB+23], v[vReadB+1] offset:EVEN+LDS_B+2048         // asm-opt: lds=even
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 147 writes v[52:55] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+4:vB+7], v[vA:vA+3], a[aSum+4:aSum+7]  // [asm-opt] moved from line 163: keeps the matrix pipe busy
  ds_read_b128 v[vB+24:vB+27], v[vReadB+1] offset:EVEN+LDS_B+4096         // asm-opt: lds=even
  buffer_load_dwordx4 v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=odd  // [asm-opt] moved from line 141: spreads memory traffic between matrix instructions
  s_add_u32 m0, s[sFill], ODD+LDS_B+2*FILL_BYTES  // [asm-opt] moved from line 142: runs in the shadow of a matrix instruction
  ds_read_b128 v[vB+28:vB+31], v[vReadB+1] offset:EVEN+LDS_B+6144         // asm-opt: lds=even
  s_waitcnt lgkmcnt(9)  // [asm-opt] ds_read_b128 at line 148 writes v[56:59] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+8:vB+11], v[vA:vA+3], a[aSum+8:aSum+11]  // [asm-opt] moved from line 164: keeps the matrix pipe busy
  ds_read_b128 v[vA+20:vA+23], v[vReadA+1] offset:EVEN+2048               // asm-opt: lds=even
  s_waitcnt lgkmcnt(9)  // [asm-opt] ds_read_b128 at line 151 writes v[20:23] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+4:vB+7], v[vA+4:vA+7], a[aSum+20:aSum+23]  // [asm-opt] moved from line 167: keeps the matrix pipe busy
  ds_read_b128 v[vA+24:vA+27], v[vReadA+1] offset:EVEN+4096               // asm-opt: lds=even
  s_waitcnt lgkmcnt(9)  // [asm-opt] ds_read_b128 at line 149 writes v[60:63] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+12:vB+15], v[vA:vA+3], a[aSum+12:aSum+15]  // [asm-opt] moved from line 165: keeps the matrix pipe busy
  ds_read_b128 v[vA+28:vA+31], v[vReadA+1] offset:EVEN+6144               // asm-opt: lds=even
  buffer_load_dwordx4 v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=odd  // [asm-opt] moved from line 143: spreads memory traffic between matrix instructions
  s_add_u32 m0, s[sFill], ODD+LDS_B+3*FILL_BYTES  // [asm-opt] moved from line 144: runs in the shadow of a matrix instruction
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB:vB+3], v[vA+4:vA+7], a[aSum+16:aSum+19]
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+12:vB+15], v[vA+4:vA+7], a[aSum+28:aSum+31]  // [asm-opt] moved from line 169: keeps the matrix pipe busy
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+8:vB+11], v[vA+4:vA+7], a[aSum+24:aSum+27]
  s_waitcnt lgkmcnt(6)  // [asm-opt] finishes ds_read_b128 at line 154, which later code counts on
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB:vB+3], v[vA+12:vA+15], a[aSum+48:aSum+51]  // [asm-opt] moved from line 174: keeps the matrix pipe busy
  buffer_load_dwordx4 v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=odd  // [asm-opt] moved from line 145: spreads memory traffic between matrix instructions
  s_add_u32 s[sOffset], s[sOffset], TILE_ROW_BYTES  // [asm-opt] moved from line 196: runs in the shadow of a matrix instruction
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB:vB+3], v[vA+8:vA+11], a[aSum+32:aSum+35]
  s_add_u32 m0, s[sFill], EVEN  // [asm-opt] moved from line 198: runs in the shadow of a matrix instruction
  s_min_u32 s[sOffset], s[sOffset], s[sLastOffset]              // past the end, load the last tile again  // [asm-opt] moved from line 197: runs in the shadow of a matrix instruction
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+4:vB+7], v[vA+12:vA+15], a[aSum+52:aSum+55]  // [asm-opt] moved from line 175: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+4:vB+7], v[vA+8:vA+11], a[aSum+36:aSum+39]
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+8:vB+11], v[vA+8:vA+11], a[aSum+40:aSum+43]
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+8:vB+11], v[vA+12:vA+15], a[aSum+56:aSum+59]  // [asm-opt] moved from line 176: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+12:vB+15], v[vA+8:vA+11], a[aSum+44:aSum+47]
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+12:vB+15], v[vA+12:vA+15], a[aSum+60:aSum+63]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB+16:vB+19], v[vA+16:vA+19], a[aSum:aSum+3]
  s_waitcnt lgkmcnt(0)  // [asm-opt] finishes ds_read_b128 at line 161, which later code counts on
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+20:vB+23], v[vA+16:vA+19], a[aSum+4:aSum+7]
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+24:vB+27], v[vA+16:vA+19], a[aSum+8:aSum+11]
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+20:vB+23], v[vA+20:vA+23], a[aSum+20:aSum+23]  // [asm-opt] moved from line 183: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+28:vB+31], v[vA+16:vA+19], a[aSum+12:aSum+15]
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB+16:vB+19], v[vA+20:vA+23], a[aSum+16:aSum+19]
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+28:vB+31], v[vA+20:vA+23], a[aSum+28:aSum+31]  // [asm-opt] moved from line 185: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+24:vB+27], v[vA+20:vA+23], a[aSum+24:aSum+27]
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB+16:vB+19], v[vA+28:vA+31], a[aSum+48:aSum+51]  // [asm-opt] moved from line 190: keeps the matrix pipe busy
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB+16:vB+19], v[vA+24:vA+27], a[aSum+32:aSum+35]
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+24:vB+27], v[vA+24:vA+27], a[aSum+40:aSum+43]  // [asm-opt] moved from line 188: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+20:vB+23], v[vA+24:vA+27], a[aSum+36:aSum+39]
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+20:vB+23], v[vA+28:vA+31], a[aSum+52:aSum+55]  // [asm-opt] moved from line 191: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+28:vB+31], v[vA+24:vA+27], a[aSum+44:aSum+47]
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+24:vB+27], v[vA+28:vA+31], a[aSum+56:aSum+59]
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+28:vB+31], v[vA+28:vA+31], a[aSum+60:aSum+63]

  s_waitcnt vmcnt(0)  // [asm-opt] finishes buffer_load_dwordx4 at line 145 [memory-waits]
  s_barrier                                                     // odd is full, and every wave has read even
  buffer_load_dwordx4 v[vLoad], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even
  ds_read_b128 v[vA:vA+3], v[vReadA] offset:ODD                           // asm-opt: lds=odd  // [asm-opt] moved from line 218: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+1*FILL_BYTES
  ds_read_b128 v[vB:vB+3], v[vReadB] offset:ODD+LDS_B                     // asm-opt: lds=odd  // [asm-opt] moved from line 214: starts earlier to hide its latency
  ds_read_b128 v[vB+4:vB+7], v[vReadB] offset:ODD+LDS_B+2048              // asm-opt: lds=odd  // [asm-opt] moved from line 215: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+1], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even
  ds_read_b128 v[vB+8:vB+11], v[vReadB] offset:ODD+LDS_B+4096             // asm-opt: lds=odd  // [asm-opt] moved from line 216: starts earlier to hide its latency
  ds_read_b128 v[vA+4:vA+7], v[vReadA] offset:ODD+2048                    // asm-opt: lds=odd  // [asm-opt] moved from line 219: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+2*FILL_BYTES
  ds_read_b128 v[vB+12:vB+15], v[vReadB] offset:ODD+LDS_B+6144            // asm-opt: lds=odd  // [asm-opt] moved from line 217: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+2], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even
  ds_read_b128 v[vA+8:vA+11], v[vReadA] offset:ODD+4096                   // asm-opt: lds=odd  // [asm-opt] moved from line 220: starts earlier to hide its latency
  s_add_u32 m0, s[sFill], EVEN+3*FILL_BYTES
  ds_read_b128 v[vA+12:vA+15], v[vReadA] offset:ODD+6144                  // asm-opt: lds=odd  // [asm-opt] moved from line 221: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+3], s[sBufferA:sBufferA+3], s[sOffset] offen lds  // asm-opt: lds=even
  s_add_u32 m0, s[sFill], EVEN+LDS_B
  ds_read_b128 v[vB+16:vB+19], v[vReadB+1] offset:ODD+LDS_B               // asm-opt: lds=odd  // [asm-opt] moved from line 222: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even
  ds_read_b128 v[vA+16:vA+19], v[vReadA+1] offset:ODD                     // asm-opt: lds=odd  // [asm-opt] moved from line 226: starts earlier to hide its latency
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 214 writes v[48:51] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB:vB+3], v[vA:vA+3], a[aSum:aSum+3]  // [asm-opt] moved from line 230: keeps the matrix pipe busy
  ds_read_b128 v[vB+20:vB+23], v[vReadB+1] offset:ODD+LDS_B+2048          // asm-opt: lds=odd  // [asm-opt] moved from line 223: starts earlier to hide its latency
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 215 writes v[52:55] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+4:vB+7], v[vA:vA+3], a[aSum+4:aSum+7]  // [asm-opt] moved from line 231: keeps the matrix pipe busy
  ds_read_b128 v[vB+24:vB+27], v[vReadB+1] offset:ODD+LDS_B+4096          // asm-opt: lds=odd  // [asm-opt] moved from line 224: starts earlier to hide its latency
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 216 writes v[56:59] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+8:vB+11], v[vA:vA+3], a[aSum+8:aSum+11]  // [asm-opt] moved from line 232: keeps the matrix pipe busy
  s_add_u32 m0, s[sFill], EVEN+LDS_B+1*FILL_BYTES
  ds_read_b128 v[vA+20:vA+23], v[vReadA+1] offset:ODD+2048                // asm-opt: lds=odd  // [asm-opt] moved from line 227: starts earlier to hide its latency
  buffer_load_dwordx4 v[vLoad+1], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even
  s_waitcnt lgkmcnt(8)  // [asm-opt] ds_read_b128 at line 219 writes v[20:23] [wait-lds]
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+4:vB+7], v[vA+4:vA+7], a[aSum+20:aSum+23]  // [asm-opt] moved from line 235: keeps the matrix pipe busy
  ds_read_b128 v[vB+28:vB+31], v[vReadB+1] offset:ODD+LDS_B+6144          // asm-opt: lds=odd
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB:vB+3], v[vA+4:vA+7], a[aSum+16:aSum+19]  // [asm-opt] moved from line 234: keeps the matrix pipe busy
  ds_read_b128 v[vA+24:vA+27], v[vReadA+1] offset:ODD+4096                // asm-opt: lds=odd
  s_waitcnt lgkmcnt(8)  // [asm-opt] finishes ds_read_b128 at line 220, which later code counts on
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+12:vB+15], v[vA:vA+3], a[aSum+12:aSum+15]  // [asm-opt] moved from line 233: keeps the matrix pipe busy
  ds_read_b128 v[vA+28:vA+31], v[vReadA+1] offset:ODD+6144                // asm-opt: lds=odd
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+12:vB+15], v[vA+4:vA+7], a[aSum+28:aSum+31]  // [asm-opt] moved from line 237: keeps the matrix pipe busy
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+8:vB+11], v[vA+4:vA+7], a[aSum+24:aSum+27]
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+8:vB+11], v[vA+8:vA+11], a[aSum+40:aSum+43]  // [asm-opt] moved from line 240: keeps the matrix pipe busy
  s_add_u32 m0, s[sFill], EVEN+LDS_B+2*FILL_BYTES  // [asm-opt] moved from line 210: runs in the shadow of a matrix instruction
  s_nop 0  // [asm-opt] too close to s_add_u32 at line 210 [m0-dma]
  buffer_load_dwordx4 v[vLoad+2], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 211: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB:vB+3], v[vA+8:vA+11], a[aSum+32:aSum+35]
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+4:vB+7], v[vA+8:vA+11], a[aSum+36:aSum+39]
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+12:vB+15], v[vA+8:vA+11], a[aSum+44:aSum+47]
  s_waitcnt lgkmcnt(3)  // [asm-opt] finishes ds_read_b128 at line 227, which later code counts on
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB:vB+3], v[vA+12:vA+15], a[aSum+48:aSum+51]
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+4:vB+7], v[vA+12:vA+15], a[aSum+52:aSum+55]
  s_add_u32 m0, s[sFill], EVEN+LDS_B+3*FILL_BYTES  // [asm-opt] moved from line 212: runs in the shadow of a matrix instruction
  s_nop 0  // [asm-opt] too close to s_add_u32 at line 212 [m0-dma]
  buffer_load_dwordx4 v[vLoad+3], s[sBufferB:sBufferB+3], s[sOffset] offen lds  // asm-opt: lds=even  // [asm-opt] moved from line 213: spreads memory traffic between matrix instructions
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+8:vB+11], v[vA+12:vA+15], a[aSum+56:aSum+59]
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+12:vB+15], v[vA+12:vA+15], a[aSum+60:aSum+63]
  v_mfma_f32_16x16x32_f16 a[aSum:aSum+3], v[vB+16:vB+19], v[vA+16:vA+19], a[aSum:aSum+3]
  v_mfma_f32_16x16x32_f16 a[aSum+4:aSum+7], v[vB+20:vB+23], v[vA+16:vA+19], a[aSum+4:aSum+7]
  s_sub_u32 s[sTrips], s[sTrips], 1  // [asm-opt] moved from line 262: runs in the shadow of a matrix instruction
  s_cmp_lg_u32 s[sTrips], 0  // [asm-opt] moved from line 263: runs in the shadow of a matrix instruction
  v_mfma_f32_16x16x32_f16 a[aSum+8:aSum+11], v[vB+24:vB+27], v[vA+16:vA+19], a[aSum+8:aSum+11]
  v_mfma_f32_16x16x32_f16 a[aSum+20:aSum+23], v[vB+20:vB+23], v[vA+20:vA+23], a[aSum+20:aSum+23]  // [asm-opt] moved from line 251: lets other work start first, then covers its latency
  s_waitcnt lgkmcnt(0)  // [asm-opt] finishes ds_read_b128 at line 229, which later code counts on
  v_mfma_f32_16x16x32_f16 a[aSum+12:aSum+15], v[vB+28:vB+31], v[vA+16:vA+19], a[aSum+12:aSum+15]
  v_mfma_f32_16x16x32_f16 a[aSum+16:aSum+19], v[vB+16:vB+19], v[vA+20:vA+23], a[aSum+16:aSum+19]
  v_mfma_f32_16x16x32_f16 a[aSum+28:aSum+31], v[vB+28:vB+31], v[vA+20:vA+23], a[aSum+28:aSum+31]  // [asm-opt] moved from line 253: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+24:aSum+27], v[vB+24:vB+27], v[vA+20:vA+23], a[aSum+24:aSum+27]
  v_mfma_f32_16x16x32_f16 a[aSum+40:aSum+43], v[vB+24:vB+27], v[vA+24:vA+27], a[aSum+40:aSum+43]  // [asm-opt] moved from line 256: lets other work start first, then covers its latency
  v_mfma_f32_16x16x32_f16 a[aSum+32:aSum+35], v[vB+16:vB+19], v[vA+24:vA+27], a[aSum+32:aSum+35]
  v_mfma_f32_16x16x32_f16 a[aSum+36:aSum+39], v[vB+20:vB+23], v[vA+24:vA+27], a[aSum+36:aSum+39]
  v_mfma_f32_16x16x32_f16 a[aSum+44:aSum+47], v[vB+28:vB+31], v[vA+24:vA+27], a[aSum+44:aSum+47]
  v_mfma_f32_16x16x32_f16 a[aSum+48:aSum+51], v[vB+16:vB+19], v[vA+28:vA+31], a[aSum+48:aSum+51]
  v_mfma_f32_16x16x32_f16 a[aSum+52:aSum+55], v[vB+20:vB+23], v[vA+28:vA+31], a[aSum+52:aSum+55]
  v_mfma_f32_16x16x32_f16 a[aSum+56:aSum+59], v[vB+24:vB+27], v[vA+28:vA+31], a[aSum+56:aSum+59]
  v_mfma_f32_16x16x32_f16 a[aSum+60:aSum+63], v[vB+28:vB+31], v[vA+28:vA+31], a[aSum+60:aSum+63]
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
.Lgemm_lds_buffers_gfx950_end:
.size gemm_lds_buffers_gfx950, .Lgemm_lds_buffers_gfx950_end-gemm_lds_buffers_gfx950

.rodata
.p2align 6
.amdhsa_kernel gemm_lds_buffers_gfx950
  .amdhsa_group_segment_fixed_size 65536
  .amdhsa_kernarg_size 32
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_next_free_vgpr 144
  .amdhsa_next_free_sgpr 26
  .amdhsa_accum_offset 80
  .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx950
amdhsa.kernels:
  - .name: gemm_lds_buffers_gfx950
    .symbol: gemm_lds_buffers_gfx950.kd
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: columns, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: depth, .offset: 28, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 65536
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 144
    .agpr_count: 64
...
.end_amdgpu_metadata
