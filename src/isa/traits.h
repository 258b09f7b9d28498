// The vocabulary in which the instruction table describes instructions and the rule tables select them.
#pragma once

#include <cstdint>

#include "isa/enum_set.h"

namespace asmopt {

/// Some traits follow from the opcode alone, others from its modifiers or operands.
enum class Trait : uint8_t {
  // The unit. Every instruction has exactly one.
  Valu,    // every v_*: matrix, lane, v_accvgpr_* and v_nop too
  Salu,    // scalar ALU: SOP1, SOP2, SOPK and SOPC, s_setreg and s_getreg included
  Sopp,    // program control: waits, s_nop, branches, barriers, messages, hints
  Smem,    // scalar memory, s_memtime and scalar cache control
  Vmem,    // buffer, tbuffer, global, scratch, flat, image, cluster, async and tensor operations
  Ds,      // ds_*
  Export,  // exp

  // Memory. Permutes, swizzles, ds_nop, prefetches, clocks and cache control have neither Load nor Store.
  Load,             // reads memory; atomics too
  Store,            // writes memory; atomics too. A fill has Load only, a drain Store only.
  Atomic,           // read-modify-write
  Coherent,         // glc, sc0, sc1, or a scope wider than the CU, on an operation that is not atomic
  Flat,             // flat_*: may reach global memory, scratch or LDS
  Scratch,          // scratch_*
  Buffer,           // buffer_*, tbuffer_*, image_*
  Image,            // image_*
  Gds,              // a DS operation with `gds`, and ds_gws_*
  Gws,              // ds_gws_*
  LdsFill,          // memory to LDS: `lds` loads, *_load_lds_*, *_load_async_to_lds_*, tensor_load_to_lds
  LdsDrain,         // LDS to memory: buffer_store_lds_dword, *_store_async_from_lds_*, tensor_store_from_lds
  Async,            // counted by asynccnt
  Tensor,           // counted by tensorcnt
  AsyncArrive,      // ds_atomic_async_barrier_arrive_b64
  Prefetch,         // *_prefetch_*, vector or scalar
  CacheInvalidate,  // buffer_inv, buffer_invl2, global_inv, s_dcache_inv*, s_icache_inv
  CacheWriteback,   // buffer_wbl2, global_wb, global_wbinv, s_dcache_wb*, s_dcache_discard*
  CacheL1Flush,     // buffer_wbinvl1, buffer_wbinvl1_vol
  CountsInNoOrder,  // buffer_invl2: no older operation is proved done by it
  WideStore,        // a VMEM store or atomic with more than 64 bits of data
  RegisterSoffset,  // a buffer operation whose soffset is a register

  // Matrix instructions. `Instruction::matrixPasses`, `matrixCycles` and `coexecSlots` hold the figures.
  Matrix,     // MFMA, SMFMAC, WMMA, SWMMAC
  Xdl,        // on gfx908 and gfx90a also those with f32 inputs
  Sgemm,      // f32 inputs on gfx942 and gfx950; v_wmma_f32_16x16x4_f32
  Dgemm,      // f64 inputs
  Sparse,     // SMFMAC, SWMMAC
  Scaled,     // v_mfma_scale_*, v_wmma_scale*
  Reusable,   // accepts matrix_a_reuse and matrix_b_reuse
  ScaleLoad,  // v_wmma_ld_scale*, v_mfma_ld_scale*: must stay directly before its matrix instruction

  // Other VALU kinds.
  Trans,             // exp, log, rcp, rsq, sqrt, sin, cos, tanh of any type, v_s_* too
  Double,            // f64 arithmetic, compares and conversions, but not Dgemm
  FmaF64,            // v_fma_f64, v_fmac_f64
  Dot,               // v_dot*
  Dpp,               // any DPP form
  Dual,              // v_dual_* :: v_dual_*
  Compare,           // v_cmp*, v_cmpx*
  DivFmas,           // v_div_fmas_*
  ReadLane,          // v_readlane, v_readfirstlane
  WriteLane,         // v_writelane
  Permlane,          // v_permlane*
  PermlaneSwap,      // v_permlane16_swap, v_permlane32_swap
  PermPk16,          // v_perm_pk16_*
  AccRead,           // v_accvgpr_read
  AccWrite,          // v_accvgpr_write
  PackedF32,         // v_pk_*_f32
  DstSelect,         // first instruction of rule dstsel-fwd
  DstSelectLow,      // the same, but the result keeps its bit position
  CvtScaleHigh,      // first instruction of rule cvtscale-fwd
  CvtScaleLow,       // v_cvt_scalef32_* into the lowest fp8 or fp4 field (rule llc-cvt-low)
  PackedForward,     // first instruction of rule pk-fwd
  MixHi,             // v_fma_mixhi_f16, v_mad_mixhi_f16
  BroadcastsHigh,    // v_pk_fma_f32 that sends the high half of src1 to both results (rule pk-fma-high)
  ReadsZeroFlag,     // has src_vccz or src_execz as a source; the operand is then vcc or exec
  ReadsScratchBase,  // reads src_flat_scratch_base_lo or _hi, or the matching hwreg; see `Role::ScratchBase`

  // Lanes and registers.
  CrossesLanes,  // sees or changes lanes that are not its own, or that exec lacks
  IgnoresExec,   // writes lanes that exec lacks
  EarlyClobber,  // its result shares no register with a source, but for a C that is all of it
  ResizesVgprs,  // s_alloc_vgpr: the descriptor no longer says which VGPRs the wave owns
  FragileShift,  // a 64-bit shift on a chip with rule shift64-highreg

  // Users of m0 with a hazard of their own.
  M0Lds,   // ds_*_addtid_b32, v_interp_*, src_lds_direct
  Movrel,  // s_movrel*, v_movrel*, v_swaprel*: the registers in the text are only bases

  // Control. `Instruction::target` names the label where it is known.
  Branch,            // s_branch and every s_cbranch_*
  Conditional,       // s_cbranch_*
  BranchOnSet,       // s_cbranch_scc1, _vccnz, _execnz: taken when the register it reads is not zero
  Jump,              // s_setpc, s_add_pc, s_rfe, s_cbranch_join and the forks
  Call,              // s_swappc, s_call
  End,               // s_endpgm*, s_code_end
  GetPc,             // s_getpc
  ReturnFromTrap,    // s_rfe*
  Barrier,           // s_barrier and s_barrier_*; `imm` holds the id where it is a constant
  BarrierWait,       // s_barrier_wait
  ScalarResultLate,  // s_barrier_signal_isfirst, s_barrier_leave, s_get_barrier_state: counted by kmcnt
  Message,           // s_sendmsg*, s_ttracedata*
  CountedMessage,    // s_sendmsg*
  Setreg,            // `imm` holds the hwreg operand; `value` the constant of s_setreg_imm32_b32
  Getreg,            // `imm` holds the hwreg operand
  SetVskip,          // s_setvskip; `imm` is 0 if it surely turns skipping off
  IndexOn,           // s_set_gpr_idx_on
  IndexOff,          // s_set_gpr_idx_off
  SetPriority,       // s_setprio*, s_sethalt
  Sleep,             // s_sleep*, s_monitor_sleep; `imm` holds the operand
  Clock,             // s_memtime, s_memrealtime, s_get_shader_cycles_u64
  SideEffect,        // it has an effect that no other trait describes, so nothing may move across it
  SaveExec,          // s_*_saveexec_*: the result is the old exec, and exec is its source combined with that
  ScalarCompare,     // s_cmp*, s_cmpk*, s_bitcmp*

  // Fillers: they compute nothing, and `imm` holds their operand.
  Wait,       // s_waitcnt and s_wait_* but not s_wait_event; `Instruction::waits` holds the limits
  ScalarNop,  // s_nop
  VectorNop,  // v_nop
  SetBanks,   // s_set_vgpr_msb
  DelayAlu,   // s_delay_alu
  Clause,     // s_clause

  Count
};
using Traits = EnumSet<Trait>;

/// What a register operand is to its instruction.
enum class Role : uint8_t {
  Result,       // any spelled destination, and one that is read too: D of a matrix instruction
  Source,       // any other spelled source
  MatrixA,      // an A operand
  MatrixB,      // a B operand
  MatrixC,      // a C operand; SMFMAC and SWMMAC list D a second time under this role
  MatrixIndex,  // a sparsity index
  MatrixScale,  // a scale
  Address,      // of a memory operation: vaddr, saddr, descriptor, soffset, LDS address
  Data,         // what a store, atomic, permute or export sends
  LaneSelect,   // of v_readlane and v_writelane
  CarryIn,      // of v_addc, v_subb and v_subbrev
  SelectMask,   // of v_cndmask
  ScratchBase,  // s102 or s103, standing for src_flat_scratch_base_lo or _hi
  Mask,         // exec as the ordinary lane mask
  Hidden,       // any other operand that the text does not spell: scc, vcc, m0, MODE, exec as a result
  Count
};
using Roles = EnumSet<Role>;

/// Which field of s_set_vgpr_msb selects an operand's bank; the value is its position in the immediate / 2.
enum class BankField : uint8_t { Src0, Src1, Src2, Dst, None };

}  // namespace asmopt
