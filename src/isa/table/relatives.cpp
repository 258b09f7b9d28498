#include "isa/table/relatives.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/lds_layout.h"
#include "isa/table/name_patterns.h"

namespace asmopt {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kDual = "v_dual_";

constexpr auto kMoves =
    std::to_array<std::string_view>({"s_mov_b32", "s_mov_b64", "v_mov_b32", "v_mov_b64", "v_dual_mov_b32",
                                     "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"});

// CDNA5 7.8: those that both halves of VOPD3 take, without the ones that read their result or a mask.
constexpr auto kPairable = std::to_array<std::string_view>(
    {"v_mov_b32", "v_add_f32", "v_sub_f32", "v_subrev_f32", "v_mul_f32", "v_fma_f32", "v_max_num_f32",
     "v_min_num_f32", "v_add_nc_u32", "v_lshlrev_b32"});

// LLVM 22 makes the same exchange beside an MFMA (SIPreEmitPeephole).
constexpr auto kUnpacked = std::to_array<Pair>(
    {{"v_pk_add_f32", "v_add_f32"}, {"v_pk_mul_f32", "v_mul_f32"}, {"v_pk_fma_f32", "v_fma_f32"}});

constexpr auto kOpposites = std::to_array<Pair>({{"s_cbranch_scc0", "s_cbranch_scc1"},
                                                 {"s_cbranch_vccz", "s_cbranch_vccnz"},
                                                 {"s_cbranch_execz", "s_cbranch_execnz"}});

}  // namespace

CopyKind copyKindOf(std::string_view mnemonic) {
  if (std::ranges::count(kMoves, mnemonic) > 0) return CopyKind::Whole;
  if (mnemonic == "v_pk_mov_b32") return CopyKind::ByHalves;
  return mnemonic == "v_bfi_b32" ? CopyKind::EqualSources : CopyKind::None;
}

std::string_view moveBetween(RegFile to, RegFile from) {
  if (to == RegFile::Agpr) return from == RegFile::Agpr ? "v_accvgpr_mov_b32" : "v_accvgpr_write_b32";
  if (to == RegFile::Vgpr) return from == RegFile::Agpr ? "v_accvgpr_read_b32" : "v_mov_b32";
  return "s_mov_b32";
}

std::string withoutDual(std::string_view mnemonic) {
  return mnemonic.starts_with(kDual) ? std::string("v_").append(mnemonic.substr(kDual.size()))
                                     : std::string(mnemonic);
}

std::string asDual(std::string_view mnemonic) {
  return std::ranges::count(kPairable, mnemonic) > 0 ? std::string(kDual).append(mnemonic.substr(2)) : "";
}

std::string_view unpacked(std::string_view mnemonic) {
  const auto* found = std::ranges::find(kUnpacked, mnemonic, &Pair::first);
  return found != kUnpacked.end() ? found->second : "";
}

int wordsOfPlainAdd(std::string_view mnemonic) {
  if (matches("v_add_u32 v_add_nc_u32", mnemonic)) return 1;
  return matches("v_lshl_add_u64 v_add_nc_u64", mnemonic) ? 2 : 0;
}

// The widths are those of the DS and FLAT encodings. LLVM folds the same sums on all these chips, whatever
// the sign of the register (isDSOffsetLegal). A buffer checks its range before it adds, and a fill adds to
// two addresses.
std::optional<OffsetRange> offsetRangeOf(std::string_view mnemonic, unsigned dwords, Chip chip) {
  if (matches("*_addtid_* *_lds* *_block*", mnemonic)) return std::nullopt;
  if (matches("global_load_* global_store_*", mnemonic)) {
    const int64_t half = chip == Chip::Gfx1250 ? 1 << 23 : 1 << 12;
    return OffsetRange{-half, half - 1};
  }
  if (!matches("ds_read* ds_write* ds_load* ds_store*", mnemonic) || matches("*xchg* *_src2_*", mnemonic))
    return std::nullopt;
  const LdsForm form = ldsFormOf(mnemonic, dwords, false);
  return form.pairStride != 0 ? OffsetRange{0, UINT8_MAX, form.pairStride, true} : OffsetRange{0, UINT16_MAX};
}

std::string_view oppositeBranch(std::string_view mnemonic) {
  for (const auto& [one, other] : kOpposites)
    if (mnemonic == one || mnemonic == other) return mnemonic == one ? other : one;
  return "";
}

}  // namespace asmopt
