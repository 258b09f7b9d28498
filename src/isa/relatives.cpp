#include "isa/relatives.h"

#include <algorithm>
#include <array>
#include <utility>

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

std::string_view oppositeBranch(std::string_view mnemonic) {
  for (const auto& [one, other] : kOpposites)
    if (mnemonic == one || mnemonic == other) return mnemonic == one ? other : one;
  return "";
}

}  // namespace asmopt
