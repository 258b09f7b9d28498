// The hand-kept layer over the generated table: traits, roles and matrix figures, which LLVM's MC layer does
// not state, and the places where its descriptions are wrong about the hardware.
//
// Rows select mnemonics, as LLVM prints them, by the patterns of name_patterns.h.
// "CDNA" is AMD's ISA guide for the chip.
#include <algorithm>
#include <bit>

#include "isa/table/name_patterns.h"
#include "isa/table/opcode_table.h"

namespace asmopt {
namespace {

constexpr auto kMaskLogic = std::to_array<std::pair<std::string_view, MaskLogic>>({
    {"s_mov_b*", MaskLogic::Move},
    {"s_and_b* s_and_saveexec_b*", MaskLogic::And},
    {"s_andn2_b* s_andn2_saveexec_b* s_and_not1_b* s_and_not1_saveexec_b*", MaskLogic::AndNot},
    {"s_andn1_saveexec_b* s_and_not0_saveexec_b*", MaskLogic::NotAnd},
    {"s_or_b* s_or_saveexec_b*", MaskLogic::Or},
    {"s_xor_b* s_xor_saveexec_b*", MaskLogic::Xor},
});

using enum Trait;

struct TraitRow {
  std::string_view patterns;
  Traits traits;
};

// The classes of traits.h, by the CDNA opcode lists.
constexpr auto kTraitRows = std::to_array<TraitRow>({
    {"flat_*", {Flat}},
    {"scratch_*", {Scratch}},
    {"buffer_* tbuffer_* image_*", {Buffer}},
    {"image_*", {Image}},
    {"ds_gws_*", {Gds, Gws}},
    {"ds_ordered_count", {Gds}},
    {"*_load_lds_* *_load_async_to_lds_* tensor_load_to_lds", {LdsFill}},
    {"buffer_store_lds_dword *_store_async_from_lds_* tensor_store_from_lds", {LdsDrain}},
    {"*_async_*", {Async}},
    {"tensor_load_to_lds tensor_store_from_lds", {Tensor}},
    {"ds_atomic_async_barrier_arrive_b64", {AsyncArrive}},
    {"*_prefetch_* s_atc_probe*", {Prefetch}},
    {"buffer_inv buffer_invl2 global_inv s_dcache_inv* s_icache_inv", {CacheInvalidate}},
    {"buffer_wbl2 global_wb global_wbinv s_dcache_wb* s_dcache_discard*", {CacheWriteback}},
    {"buffer_invl2", {CountsInNoOrder}},
    {"buffer_wbinvl1*", {CacheL1Flush}},
    // The workgroups of a cluster share each such load, so it keeps its place among accesses and barriers.
    {"cluster_load_b*", {Coherent}},

    {"v_mfma_* v_smfmac_* v_wmma_* v_swmmac_* !*_ld_scale*", {Matrix}},
    {"v_smfmac_* v_swmmac_*", {Sparse}},
    {"v_mfma_scale_* v_wmma_scale*", {Scaled}},
    {"v_wmma_scale* v_wmma_*_16x16x32_*f16 v_wmma_*_16x16x64_* v_wmma_*_16x16x128_*8 v_wmma_f32_16x16x4_f32 "
     "v_swmmac_*_16x16x64_*f16 v_swmmac_*_16x16x128_*",
     {Reusable}},
    {"v_*_ld_scale*", {ScaleLoad}},

    {"v_*_f64 v_*_f64_* !v_mfma_*", {Double}},
    {"v_fma_f64 v_fmac_f64", {FmaF64}},
    {"v_dot*", {Dot}},
    {"v_dual_*", {Dual}},
    {"v_cmp*", {Compare}},
    {"v_div_fmas_*", {DivFmas}},
    {"v_readlane_b32 v_readfirstlane_b32", {ReadLane}},
    {"v_writelane_b32", {WriteLane}},
    {"v_permlane*", {Permlane}},
    {"v_permlane*_swap_b32", {PermlaneSwap}},
    {"v_perm_pk16_*", {PermPk16}},
    {"v_accvgpr_read_b32", {AccRead}},
    {"v_accvgpr_write_b32", {AccWrite}},
    {"v_pk_*_f32", {PackedF32}},
    {"v_cvt_scalef32_sr_pk_fp4_*", {CvtScaleHigh}},
    {"v_*_mixhi_*", {MixHi}},
    {"v_*_mixlo_*", {DstSelectLow}},
    {"ds_*_addtid_b32 v_interp_*", {M0Lds}},
    {"s_movrel* v_movrel* v_swaprel*", {Movrel}},
    // A transposing load hands each lane what others have read, and a scale may come from the other row.
    {"ds_*_tr* global_load_tr* v_cvt_scale_pk*", {CrossesLanes}},

    {"s_branch s_cbranch_* !*_fork !*_join", {Branch}},
    {"s_cbranch_* !*_fork !*_join", {Conditional}},
    {"s_cbranch_scc1 s_cbranch_vccnz s_cbranch_execnz", {BranchOnSet}},
    {"s_setpc_b64 s_set_pc_i64 s_add_pc_i64 s_rfe_* s_cbranch_join s_cbranch_*_fork", {Jump}},
    {"s_swappc_b64 s_swap_pc_i64 s_call_*", {Call}},
    {"s_endpgm* s_code_end", {End}},
    {"s_getpc_b64 s_get_pc_i64", {GetPc}},
    {"s_rfe_*", {ReturnFromTrap}},
    {"s_barrier*", {Barrier}},
    {"s_barrier_wait", {BarrierWait}},
    {"s_barrier_signal_isfirst s_barrier_leave s_get_barrier_state", {ScalarResultLate}},
    {"s_sendmsg* s_ttracedata*", {Message}},
    {"s_sendmsg*", {CountedMessage}},
    {"s_setreg_*", {Setreg}},
    {"s_getreg_*", {Getreg}},
    {"s_setvskip", {SetVskip}},
    {"s_set_gpr_idx_on", {IndexOn}},
    {"s_set_gpr_idx_off", {IndexOff}},
    {"s_setprio* s_sethalt", {SetPriority}},
    {"s_sleep* s_monitor_sleep", {Sleep}},
    {"s_memtime s_memrealtime s_get_shader_cycles_u64", {Clock}},
    {"s_trap s_wakeup* s_round_mode s_denorm_mode s_setkill s_*perflevel s_version s_alloc_vgpr "
     "s_set_gpr_idx_idx s_set_gpr_idx_mode s_get_barrier_state tensor_save tensor_stop v_clrexcp v_illegal "
     "v_pipeflush",
     {SideEffect}},
    // v_interp reads LDS past the DS queue, scalar writes go through a cache of their own, and a monitored
    // load arms a wake-up.
    {"v_interp_* s_store_* s_buffer_store_* s_scratch_* s_atomic_* s_buffer_atomic_* *_load_monitor_*",
     {SideEffect}},
    {"s_alloc_vgpr", {ResizesVgprs}},
    {"s_cmp* s_bitcmp*", {ScalarCompare}},

    {"s_waitcnt s_wait_* !s_wait_event", {Wait}},
    {"s_nop", {ScalarNop}},
    {"v_nop", {VectorNop}},
    {"s_set_vgpr_msb", {SetBanks}},
    {"s_delay_alu", {DelayAlu}},
    {"s_clause", {Clause}},
});

constexpr auto kQuirkRows = std::to_array<std::pair<std::string_view, Quirks>>({
    // By their definitions in CDNA these keep all or part of the destination, though LLVM ties no operand.
    {"s_cmov* s_bitset* s_addk_* s_mulk_* v_pk_fmac_f16 v_cvt_pkaccum_u8_f32 v_*_mixlo_* v_*_mixhi_* "
     "v_cvt_scalef32_f16_* v_cvt_sr_* v_interp_p2_* *_load_block !v_cvt_sr_pk_*",
     {Quirk::ResultIsPartial}},
    {"*_load_*d16* ds_read_*d16* !*_xy !*_xyzw", {Quirk::ResultIsPartial}},
    {"v_cvt_pk_fp8_* v_cvt_pk_bf8_* v_cvt_sr_fp8_* v_cvt_sr_bf8_* v_cvt_scalef32_pk_fp8_* "
     "v_cvt_scalef32_pk_bf8_* v_cvt_scalef32_pk_fp4_* v_cvt_scalef32_sr_fp8_* v_cvt_scalef32_sr_bf8_* "
     "v_cvt_scalef32_sr_pk_fp4_*",
     {Quirk::ResultIsPartial, Quirk::NarrowResult}},
    {"s_movreld_* s_movrelsd_* v_movreld_* v_movrelsd_*", {Quirk::FirstIsResult, Quirk::ResultIsPartial}},
    // LLVM marks these only where it has halves of registers.
    {"v_*16 !v_pk_* !v_cvt_* !v_cmp* !v_*32_* !v_dot* !v_*mma_* !v_*mfma* !v_sad_u16", {Quirk::HalfResult}},
    {"v_cvt_f16_* v_cvt_i16_* v_cvt_u16_* v_cvt_norm_* v_sat_pk* v_ashr_pk_*", {Quirk::HalfResult}},
    {"v_cvt_scalef32_*", {Quirk::ScaledConversion}},
    {"v_pk_* v_dot2_*", {Quirk::HighHalvesOn}},
    {"*_f8f6f4", {Quirk::FormatsDecide}},
    {"v_cvt_pk_fp8_f16 v_cvt_pk_bf8_f16", {Quirk::OnlyLiterals}},
    {"exp v_interp_*", {Quirk::NamedImmediates}},
});

struct PassRow {
  std::string_view patterns;
  uint8_t upToGfx90a;
  uint8_t gfx942;
  uint8_t gfx950;
};

// Passes of an MFMA, from SISchedule.td; the first row that matches holds.
constexpr auto kPassRows = std::to_array<PassRow>({
    {"v_mfma_f64_4x4x4*", 4, 4, 4},
    {"v_mfma_f64_16x16x4*", 8, 8, 16},
    {"*_4x4x*", 2, 2, 2},
    {"*_16x16x*_4b_* *_16x16x4_f32 *_16x16x128_f8f6f4", 8, 8, 8},
    {"*_32x32x*_2b_* *_32x32x2_f32 *_32x32x64_f8f6f4", 16, 16, 16},
    {"*_16x16x*", 8, 4, 4},
    {"*_32x32x*", 16, 8, 8},
});

// Cycles from StinkyTofu's Gfx1250Instructions.def; slots from GCNHazardRecognizer.cpp and CDNA5 7.12.1.
constexpr auto kWmmaRows = std::to_array<std::pair<std::string_view, MatrixFigures>>({
    {"v_swmmac_*_iu*", {.cycles = 16, .coexecSlots = 4, .coexecSlotsIsa = 4}},
    {"v_swmmac_*", {.cycles = 8, .coexecSlots = 2, .coexecSlotsIsa = 2}},
    {"*_iu*", {.cycles = 16, .coexecSlots = 8, .coexecSlotsIsa = 8}},
    {"*_16x16x4_f32", {.cycles = 8}},
    {"*_16x16x64_*", {.cycles = 4, .coexecSlots = 4, .coexecSlotsIsa = 1}},
    {"*_f8f6f4", {.cycles = 8, .coexecSlots = 8, .coexecSlotsIsa = 3}},
    {"*x128_*", {.cycles = 8, .coexecSlots = 4, .coexecSlotsIsa = 3}},
    {"*", {.cycles = 8, .coexecSlots = 4, .coexecSlotsIsa = 4}},
});

constexpr uint8_t kCyclesPerPass = 4;

Trait unitOf(Encoding encoding) {
  switch (encoding) {
    case Encoding::Sop: return Salu;
    case Encoding::Sopp: return Sopp;
    case Encoding::Smem: return Smem;
    case Encoding::Ds: return Ds;
    case Encoding::Export: return Export;
    case Encoding::Mubuf:
    case Encoding::Mtbuf:
    case Encoding::Mimg:
    case Encoding::Flat:
    case Encoding::Tensor: return Vmem;
    default: return Valu;
  }
}

void dropHidden(Form& form, Reg first) {
  std::erase_if(form.hidden, [&](const Slot& slot) { return slot.fixed.first == first; });
}

void addHidden(Form& form, RegRange range, bool read, bool written) {
  form.hidden.push_back({.fixed = range, .role = Role::Hidden, .read = read, .written = written});
}

void correctMatrix(Form& form, std::string_view mnemonic, Chip chip) {
  const auto isRow = [&](const auto& patterns) { return matches(patterns, mnemonic); };
  if (chip == Chip::Gfx1250) {
    form.matrix = std::ranges::find_if(kWmmaRows, isRow, [](const auto& row) { return row.first; })->second;
    if (!mnemonic.ends_with("x4_f32")) form.traits.add(Xdl);
  } else {
    const PassRow& row = *std::ranges::find_if(kPassRows, isRow, &PassRow::patterns);
    const uint8_t laterPasses = chip == Chip::Gfx942 ? row.gfx942 : row.gfx950;
    form.matrix.passes = chip <= Chip::Gfx90a ? row.upToGfx90a : laterPasses;
    form.matrix.cycles = static_cast<uint8_t>(form.matrix.passes * kCyclesPerPass);
    if (chip <= Chip::Gfx90a) form.traits.add(Xdl);
  }
  // LLVM has the mark on every wider MFMA but the scaled one, and its assembler holds that one to it too.
  constexpr int kWidestInPlace = 4;
  if (!form.traits.has(Sparse) && std::countr_zero(form.slots.front().widths) > kWidestInPlace)
    form.traits.add(EarlyClobber);
  if (form.traits.has(Dgemm)) form.traits.remove(Xdl);
  if (!form.traits.hasAny({Xdl, Dgemm})) form.traits.add(Sgemm);

  const Role fourth = form.traits.has(Sparse) ? Role::MatrixIndex : Role::MatrixC;
  const std::array roles{Role::Result, Role::MatrixA,     Role::MatrixB,
                         fourth,       Role::MatrixScale, Role::MatrixScale};
  for (size_t i = 0; i < form.slots.size(); ++i) form.slots[i].role = roles.at(i);
}

uint8_t dwordsInName(std::string_view mnemonic) {
  if (matches("*_dwordx4 *_b128 *_xyzw", mnemonic)) return 4;
  if (matches("*_dwordx3 *_b96 *_xyz", mnemonic)) return 3;
  return matches("*_b64 *_dwordx2 *_xy", mnemonic) ? 2 : 1;
}

void correctMemory(Form& form, std::string_view mnemonic) {
  Traits& traits = form.traits;
  // A load with no destination is the form that the `lds` modifier selects.
  const bool hasResult = std::ranges::any_of(form.slots, &Slot::written);
  if (traits.has(Vmem) && !hasResult && matches("*_load_*", mnemonic)) traits.add(LdsFill);
  // LLVM marks hints and cache control as accesses to keep them in order, and a transfer as both kinds.
  const bool isNoAccess = traits.hasAny({Prefetch, CacheInvalidate, CacheWriteback, CacheL1Flush, Clock}) ||
                          !traits.hasAny({Vmem, Smem, Ds}) ||
                          matches("ds_nop tensor_save tensor_stop", mnemonic);
  if (isNoAccess || traits.has(LdsDrain)) traits.remove(Load);
  if (isNoAccess || traits.has(LdsFill)) traits.remove(Store);
  if (traits.hasAll({Load, Store}) && !traits.has(Gws)) traits.add(Atomic);
  if (traits.hasAny({Load, Store})) form.dwords = dwordsInName(mnemonic);
  // The LDS address of an asynchronous store sits in the data field (CDNA5 10.8).
  if (traits.has(LdsDrain))
    for (Slot& slot : form.slots) slot.role = Role::Address;
}

void correctHidden(Form& form, std::string_view mnemonic, Chip chip) {
  // Only older chips limit ordinary LDS addresses by m0 (Mesa's README-ISA.md).
  if (form.traits.has(Ds) && !matches("*_addtid_* ds_append ds_consume ds_gws_* ds_ordered_count", mnemonic))
    dropHidden(form, reg::kM0);
  if (form.traits.has(Ds) && matches("ds_*_f32 ds_*_f64 ds_pk_*", mnemonic))
    addHidden(form, {reg::kMode, 1}, true, false);
  if (form.traits.hasAny({M0Lds, Message})) {
    if (!matches("s_sendmsg_rtn_* s_ttracedata_imm", mnemonic)) addHidden(form, {reg::kM0, 1}, true, false);
  }
  if (form.traits.has(Scratch) && chip != Chip::Gfx1250)
    addHidden(form, {reg::kFlatScratchLo, 2}, true, false);
  // It sets a bit of MODE; LLVM gives it the scc of its encoding's other members, which is kept.
  if (form.traits.has(SetVskip)) addHidden(form, {reg::kMode, 1}, true, true);
  if (matches("s_round_mode s_denorm_mode", mnemonic)) addHidden(form, {reg::kMode, 1}, true, true);
  if (mnemonic == "s_set_gpr_idx_mode") addHidden(form, {reg::kM0, 1}, true, true);
  // For a cluster's barrier it only ever sets SCC (CDNA5 5.6.6).
  if (mnemonic == "s_barrier_signal_isfirst") addHidden(form, {reg::kScc, 1}, true, true);
  // Whether MODE is touched depends on the hwreg operand.
  if (form.traits.hasAny({Setreg, Getreg})) dropHidden(form, reg::kMode);
  if (form.traits.hasAny({Tensor, VectorNop})) dropHidden(form, reg::kExecLo);
  if (form.traits.hasAll({Valu, Movrel})) addHidden(form, {reg::kExecLo, 1}, true, false);

  std::vector<Slot> merged;
  for (Slot slot : form.hidden) {
    const bool isMask =
        slot.fixed.first == reg::kExecLo && !slot.written && !form.traits.hasAny({Salu, Sopp});
    if (isMask) slot.role = Role::Mask;
    const auto twin = std::ranges::find_if(
        merged, [&](const Slot& other) { return other.fixed == slot.fixed && other.role == slot.role; });
    if (twin == merged.end()) {
      merged.push_back(slot);
    } else {
      twin->read = twin->read || slot.read;
      twin->written = twin->written || slot.written;
    }
  }
  form.hidden = merged;
}

void correctSlots(Form& form, std::string_view mnemonic, Chip chip) {
  if (form.slots.empty()) return;
  Slot& first = form.slots.front();
  Slot& last = form.slots.back();
  if (form.quirks.has(Quirk::FirstIsResult)) {
    first.written = true;
    first.role = Role::Result;
  }
  // In SDWA the modifiers decide.
  const bool keepsHalf = form.quirks.has(Quirk::HalfResult) && !form.quirks.has(Quirk::ZeroesHighHalf) &&
                         form.encoding != Encoding::Sdwa;
  if (first.written && (keepsHalf || form.quirks.has(Quirk::ResultIsPartial))) first.read = true;
  if (matches("v_readlane_b32 v_writelane_b32", mnemonic)) last.role = Role::LaneSelect;
  if (matches("v_addc_* v_subb* v_*_co_ci_u32", mnemonic)) last.role = Role::CarryIn;
  if (matches("v_cndmask_* v_dual_cndmask_*", mnemonic) && !last.kinds.has(OperandKind::Vgpr))
    last.role = Role::SelectMask;
  if (form.traits.has(Gws) && chip >= Chip::Gfx90a) first.kinds.add(OperandKind::Agpr);
  if (form.traits.has(ScaleLoad)) first.role = last.role = Role::MatrixScale;

  for (const auto& [names, logic] : kMaskLogic)
    if (form.traits.has(Salu) && matches(names, mnemonic)) form.maskLogic = logic;
  if (matches("s_*_saveexec_b*", mnemonic)) form.traits.add(SaveExec);

  const bool isShortField = form.sizeBytes == 4 && form.traits.hasAny({Salu, Sopp});
  for (Slot& slot : form.slots) {
    if (slot.type == ConstantType::Bits64 && form.traits.hasAny({Double, Dgemm}))
      slot.type = ConstantType::Float64;
    const bool isHalf = slot.type == ConstantType::Float16 || slot.type == ConstantType::BrainFloat16;
    slot.packed = isHalf && matches("v_pk_* v_dot* v_cvt_pk_*8_* v_cvt_scalef32_*pk*", mnemonic);
    // The table has a form for each mix of single registers and tuples, but not their widths.
    if (form.traits.has(Image) && chip >= Chip::Gfx90a) slot.even = true;
    if (!slot.kinds.has(OperandKind::Immediate)) continue;
    slot.plain = !matches("*mk_f* *ak_f*", mnemonic);
    if (isShortField || (form.traits.has(Setreg) && &slot == &first)) slot.type = ConstantType::Bits16;
    if (mnemonic.ends_with("k_f16")) slot.type = ConstantType::Float16;
    if (mnemonic.ends_with("k_f64")) slot.type = ConstantType::Float64;
  }
}

}  // namespace

void applyCorrections(Form& form, std::string_view mnemonic, Chip chip) {
  form.traits.add(unitOf(form.encoding));
  if (form.encoding == Encoding::Dpp || form.encoding == Encoding::E64Dpp) form.traits.add(Dpp);
  for (const TraitRow& row : kTraitRows)
    if (matches(row.patterns, mnemonic)) form.traits |= row.traits;
  for (const auto& [patterns, quirks] : kQuirkRows)
    if (matches(patterns, mnemonic)) form.quirks |= quirks;
  // Its inline constants fill both halves, which a number in the text does not  (llvm-mc 22).
  if (mnemonic == "v_pk_fmac_f16" && chip == Chip::Gfx1250) form.quirks.add(Quirk::RealsAreLiterals);
  if (form.encoding != Encoding::Vop3p) form.quirks.remove(Quirk::HighHalvesOn);

  if (form.traits.has(Matrix)) {
    correctMatrix(form, mnemonic, chip);
  } else {
    form.traits.remove(Xdl);
  }
  correctMemory(form, mnemonic);
  correctHidden(form, mnemonic, chip);
  correctSlots(form, mnemonic, chip);

  if (form.traits.hasAny({Matrix, WriteLane, PermlaneSwap})) form.traits.add(IgnoresExec);
  // Of the DS instructions that neither load nor store, the swizzles and permutes have sources.
  if (form.traits.hasAny({IgnoresExec, Dpp, Permlane, ReadLane}) ||
      (form.traits.has(Ds) && !form.traits.hasAny({Load, Store})))
    form.traits.add(CrossesLanes);
  // LLVM 22 avoids the fault on gfx90a, and since llvm/llvm-project PR 183839 on gfx9 as a whole.
  if (chip != Chip::Gfx1250 && matches("v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64", mnemonic))
    form.traits.add(FragileShift);
}

MatrixFigures figuresForFormats(const Form& form, uint32_t formatA, uint32_t formatB) {
  constexpr uint32_t kFirstNarrowFormat = 2;
  constexpr uint32_t kFp4 = 4;
  MatrixFigures figures = form.matrix;
  if (std::min(formatA, formatB) < kFirstNarrowFormat) return figures;
  if (figures.passes > 0)
    return {static_cast<uint8_t>(figures.passes / 2), static_cast<uint8_t>(figures.cycles / 2)};
  figures.coexecSlots = 4;
  if (formatA == kFp4 && formatB == kFp4) {
    figures.cycles = 4;
    figures.coexecSlotsIsa = 1;
  }
  return figures;
}

}  // namespace asmopt
