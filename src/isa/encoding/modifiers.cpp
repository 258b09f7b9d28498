// Names and numbers are those that llvm-mc 22 accepts and encodes.
#include "isa/encoding/modifiers.h"

#include <algorithm>

#include "isa/chip_sets.h"

namespace asmopt {
namespace {

using enum Encoding;
using enum ModifierSyntax;

constexpr Encodings kBuffer{Mubuf, Mtbuf};
constexpr Encodings kVmem{Mubuf, Mtbuf, Mimg, Flat, Tensor};
constexpr Encodings kCached = kVmem | Encodings{Smem};
constexpr Encodings kVop3{E64, Vop3p, E64Dpp};
constexpr Encodings kDpp{Dpp, E64Dpp};
constexpr uint32_t kAllRows = 15;
constexpr uint32_t kDataFormat8 = 1;

// In the order in which the assembler takes them.
constexpr auto kModifiers = std::to_array<ModifierInfo>({
    {"format", Number, {Mtbuf}, kAll, Effect::None, kDataFormat8},
    {"dfmt", Number, {Mtbuf}, kAll, Effect::None, kDataFormat8},
    {"nfmt", Number, {Mtbuf}, kAll},
    {"idxen", Flag, kBuffer, kAll, Effect::IndexRegister},
    {"offen", Flag, kBuffer, kAll, Effect::OffsetRegister},
    {"offset", Number, {Ds, Mubuf, Mtbuf, Flat, Smem}, kAll, Effect::Offset},
    {"offset0", Number, {Ds}, kAll, Effect::Offset},
    {"offset1", Number, {Ds}, kAll, Effect::SecondOffset},
    {"bitop3", Number, kVop3 | Encodings{Vopd3X, Vopd3Y}, {Chip::Gfx950, Chip::Gfx1250}, Effect::TruthTable},
    {"op_sel", List, kVop3, kAll, Effect::OpSel},
    {"op_sel_hi", List, kVop3, kAll, Effect::OpSelHi},
    {"gds", Flag, {Ds}, kGfx9, Effect::Gds},
    {"glc", Flag, kVmem, kUpTo90a, Effect::Glc},
    {"glc", Flag, {Smem}, kGfx9, Effect::Glc},
    {"slc", Flag, kVmem, kUpTo90a},
    {"scc", Flag, kVmem, {Chip::Gfx90a}, Effect::Sc1},
    {"sc0", Flag, kVmem, kFrom942, Effect::Glc},
    {"sc1", Flag, kVmem, kFrom942, Effect::Sc1},
    {"nt", Flag, kVmem, kFrom942},
    {"scale_offset", Flag, kCached, kGfx1250},
    {"th", Number, kCached, kGfx1250, Effect::TemporalHint},
    {"scope", Number, kCached, kGfx1250, Effect::Scope},
    {"nv", Flag, kCached, kGfx1250},
    {"lds", Flag, {Mubuf, Flat}, kGfx9, Effect::Lds},
    {"tfe", Flag, {Mubuf, Mtbuf, Mimg}, kAll, Effect::Tfe},

    {"cbsz", Number, {Vop3p}, kGfx9, Effect::FormatA},
    {"abid", Number, {Vop3p}, kGfx9},
    {"blgp", Number, {Vop3p}, kGfx9, Effect::FormatB},
    {"neg", List, {Vop3p}, kFrom942},
    {"index_key", Number, {Vop3p}, kGfx1250},
    {"matrix_a_fmt", Number, {Vop3p}, kGfx1250, Effect::FormatA},
    {"matrix_b_fmt", Number, {Vop3p}, kGfx1250, Effect::FormatB},
    {"matrix_a_scale", Number, {Vop3p}, kGfx1250},
    {"matrix_b_scale", Number, {Vop3p}, kGfx1250},
    {"matrix_a_scale_fmt", Number, {Vop3p}, kGfx1250},
    {"matrix_b_scale_fmt", Number, {Vop3p}, kGfx1250},
    {"matrix_a_reuse", Flag, {Vop3p}, kGfx1250, Effect::ReuseA},
    {"matrix_b_reuse", Flag, {Vop3p}, kGfx1250, Effect::ReuseB},
    {"neg_lo", List, kVop3, kAll},
    {"neg_hi", List, kVop3, kAll},
    {"high", Flag, {E64}, kGfx9},
    {"byte_sel", Number, kVop3, kGfx1250},
    {"scale_sel", Number, kVop3, kGfx1250},
    {"clamp", Flag, kVop3 | Encodings{Sdwa}, kAll},
    {"mul", Number, kVop3 | Encodings{Sdwa}, kAll, Effect::None, 1},
    {"div", Number, kVop3 | Encodings{Sdwa}, kAll, Effect::None, 1},

    {"dst_sel", Number, {Sdwa}, kGfx9, Effect::DstSel, kSdwaWholeDword},
    {"dst_unused", Number, {Sdwa}, kGfx9, Effect::DstUnused, kSdwaPreserveUnused},
    {"src0_sel", Number, {Sdwa}, kGfx9, Effect::None, kSdwaWholeDword},
    {"src1_sel", Number, {Sdwa}, kGfx9, Effect::None, kSdwaWholeDword},

    // No value of a lane control is the same as leaving it out.
    {"quad_perm", List, kDpp, kAll, Effect::DppControl, UINT32_MAX, 2},
    {"dpp8", List, kDpp, kGfx1250, Effect::Dpp8, UINT32_MAX, 3},
    {"row_shl", Number, kDpp, kAll, Effect::DppControl, UINT32_MAX},
    {"row_shr", Number, kDpp, kAll, Effect::DppControl, UINT32_MAX},
    {"row_ror", Number, kDpp, kAll, Effect::DppControl, UINT32_MAX},
    {"row_mirror", Flag, kDpp, kAll, Effect::DppControl},
    {"row_half_mirror", Flag, kDpp, kAll, Effect::DppControl},
    {"row_bcast", Number, kDpp, kGfx9, Effect::DppControl, UINT32_MAX},
    {"row_newbcast", Number, kDpp, kFrom942 | Chips{Chip::Gfx90a}, Effect::DppControl, UINT32_MAX},
    {"row_share", Number, kDpp, kGfx1250, Effect::DppControl, UINT32_MAX},
    {"row_xmask", Number, kDpp, kGfx1250, Effect::DppControl, UINT32_MAX},
    {"wave_shl", Number, kDpp, kGfx9, Effect::DppControl, UINT32_MAX},
    {"wave_shr", Number, kDpp, kGfx9, Effect::DppControl, UINT32_MAX},
    {"wave_rol", Number, kDpp, kGfx9, Effect::DppControl, UINT32_MAX},
    {"wave_ror", Number, kDpp, kGfx9, Effect::DppControl, UINT32_MAX},
    {"row_mask", Number, kDpp, kAll, Effect::None, kAllRows},
    {"bank_mask", Number, kDpp, kAll, Effect::None, kAllRows},
    {"bound_ctrl", Number, kDpp | Encodings{E64}, kAll},
    {"fi", Number, kDpp | Encodings{E64}, {Chip::Gfx950, Chip::Gfx1250}},

    {"dmask", Number, {Mimg}, kGfx9},
    {"unorm", Flag, {Mimg}, kGfx9},
    {"da", Flag, {Mimg}, kGfx9},
    {"r128", Flag, {Mimg, Tensor}, kAll},
    {"a16", Flag, {Mimg}, kGfx9},
    {"d16", Flag, {Mimg}, kGfx9, Effect::HalfData},
    {"lwe", Flag, {Mimg}, kGfx9, Effect::Tfe},
    {"done", Flag, {Export}, kGfx9},
    {"compr", Flag, {Export}, kGfx9},
    {"vm", Flag, {Export}, kGfx9},
});

/// Names that count up from `first`, joined by spaces; `-` skips a number.
struct NameRun {
  std::string_view prefix;
  std::string_view names;
  uint32_t first = 0;
  Chips chips = kAll;
};

constexpr std::string_view kGfx1250Hwregs =
    "MODE STATUS - STATE_PRIV GPR_ALLOC LDS_ALLOC IB_STS - - PERF_SNAPSHOT_DATA PERF_SNAPSHOT_PC_LO "
    "PERF_SNAPSHOT_PC_HI - - PERF_SNAPSHOT_DATA1 PERF_SNAPSHOT_DATA2 EXCP_FLAG_PRIV EXCP_FLAG_USER TRAP_CTRL "
    "SCRATCH_BASE_LO SCRATCH_BASE_HI - HW_ID1 HW_ID2 - SCHED_MODE - IB_STS2 SHADER_CYCLES_LO "
    "SHADER_CYCLES_HI DVGPR_ALLOC_LO DVGPR_ALLOC_HI XNACK_STATE_PRIV XNACK_MASK";

constexpr auto kNameRuns = std::to_array<NameRun>({
    {"BYTE_", "0 1 2 3"},
    {"WORD_", "0 1", 4},
    {"DWORD", "", kSdwaWholeDword},
    {"UNUSED_", "PAD SEXT PRESERVE"},
    {"MATRIX_FMT_", "FP8 BF8 FP6 BF6 FP4"},
    {"MATRIX_SCALE_FMT_", "E8 E5M3 E4M3"},
    {"MATRIX_SCALE_", "ROW0 ROW1"},
    {"SCOPE_", "CU SE DEV SYS"},
    {"TH_DEFAULT", ""},
    {"TH_LOAD_", "RT NT HT LU NT_RT RT_NT NT_HT"},
    {"TH_STORE_", "RT NT HT WB NT_RT RT_NT NT_HT NT_WB"},
    {"TH_LOAD_", "BYPASS", 3},
    {"TH_STORE_", "BYPASS", 3},
    {"TH_ATOMIC_", "RT RETURN NT NT_RETURN CASCADE_RT - CASCADE_NT"},
    {"TH_ATOMIC_", "RT_RETURN", kAtomicReturnsHint},

    {"VALU_DEP_", "1 2 3 4", 1},
    {"TRANS32_DEP_", "1 2 3", 5},
    {"SALU_CYCLE_", "1 2 3", 9},
    {"SKIP_", "1 2 3 4", 2},
    {"NO_DEP", ""},
    {"FMA_ACCUM_CYCLE_1", "", 8},
    {"SAME", ""},
    {"NEXT", "", 1},

    {"HW_REG_WAVE_", kGfx1250Hwregs, 1, kGfx1250},
    {"HW_REG_", kGfx1250Hwregs, 1, kGfx1250},
    {"HW_REG_", "MODE STATUS TRAPSTS HW_ID GPR_ALLOC LDS_ALLOC IB_STS", 1, kGfx9},
    {"HW_REG_", "SH_MEM_BASES TBA_LO TBA_HI TMA_LO TMA_HI XCC_ID", 15, kGfx9},
    {"HW_REG_SQ_PERF_SNAPSHOT_", "DATA DATA1 PC_LO PC_HI", 21, kFrom942},

    {"MSG_",
     "INTERRUPT GS GS_DONE SAVEWAVE STALL_WAVE_GEN HALT_WAVES ORDERED_PS_DONE EARLY_PRIM_DEALLOC "
     "GS_ALLOC_REQ GET_DOORBELL",
     1, kGfx9},
    {"MSG_", "INTERRUPT HS_TESSFACTOR DEALLOC_VGPRS - - - - - GS_ALLOC_REQ SAVEWAVE_HAS_TDM", 1, kGfx1250},
    {"MSG_", "SYSMSG", 15},
    {"MSG_RTN_",
     "GET_DOORBELL GET_DDID GET_TMA GET_REALTIME SAVE_WAVE GET_TBA GET_TBA_TO_PC GET_SE_AID_ID "
     "GET_CLUSTER_BARRIER_STATE",
     128, kGfx1250},
    {"GS_OP_", "NOP CUT EMIT EMIT_CUT"},
    {"SYSMSG_OP_", "ECC_ERR_INTERRUPT REG_RD HOST_TRAP_ACK TTRACE_PC", 1},

    {"BUF_DATA_FORMAT_",
     "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32 "
     "32_32_32_32 RESERVED_15"},
    {"BUF_NUM_FORMAT_", "UNORM SNORM USCALED SSCALED UINT SINT RESERVED_6 FLOAT"},
});

/// The name that starts with `prefix` and stands for `value`, or nothing.
std::string nameOf(std::string_view prefix, uint32_t value) {
  for (const NameRun& run : kNameRuns) {
    if (run.prefix != prefix || value < run.first) continue;
    std::string_view names = run.names;
    uint32_t skipped = run.first;
    for (; skipped < value && names.find(' ') != std::string_view::npos; ++skipped)
      names.remove_prefix(names.find(' ') + 1);
    if (skipped == value) return std::string(prefix).append(names.substr(0, names.find(' ')));
  }
  return {};
}

constexpr auto kValuePrefixes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"0_sel", "BYTE_"},
    {"0_sel", "WORD_"},
    {"0_sel", "DWORD"},
    {"1_sel", "BYTE_"},
    {"1_sel", "WORD_"},
    {"1_sel", "DWORD"},
    {"dst_sel", "BYTE_"},
    {"dst_sel", "WORD_"},
    {"dst_sel", "DWORD"},
    {"dst_unused", "UNUSED_"},
    {"scope", "SCOPE_"},
    {"_scale_fmt", "MATRIX_SCALE_FMT_"},
    {"a_fmt", "MATRIX_FMT_"},
    {"b_fmt", "MATRIX_FMT_"},
    {"_scale", "MATRIX_SCALE_"},
});

}  // namespace

const ModifierInfo* findModifier(std::string_view name, Encodings encodings, Chip chip) {
  for (const ModifierInfo& modifier : kModifiers)
    if (modifier.name == name && modifier.encodings.hasAny(encodings) && modifier.chips.has(chip))
      return &modifier;
  return nullptr;
}

uint8_t elementsOf(const ModifierInfo& modifier, const Form& form) {
  if (modifier.syntax != List) return 0;
  if (modifier.elementBits > 1) return static_cast<uint8_t>(1U << modifier.elementBits);  // one for each lane
  const auto sources = std::min<ptrdiff_t>(std::ranges::count(form.slots, false, &Slot::written), 3);
  return static_cast<uint8_t>(form.encoding == Vop3p ? sources : sources + 1);
}

std::optional<uint32_t> namedValue(std::string_view name, Chip chip) {
  for (const NameRun& run : kNameRuns) {
    if (!name.starts_with(run.prefix) || !run.chips.has(chip)) continue;
    uint32_t value = run.first;
    for (size_t start = 0; start <= run.names.size(); ++value) {
      const size_t end = std::min(run.names.find(' ', start), run.names.size());
      if (run.names.substr(start, end - start) == name.substr(run.prefix.size())) return value;
      start = end + 1;
    }
  }
  return std::nullopt;
}

std::string valueName(const ModifierInfo& modifier, uint32_t value) {
  for (const auto& [ending, prefix] : kValuePrefixes)
    if (modifier.name.ends_with(ending))
      if (std::string name = nameOf(prefix, value); !name.empty()) return name;
  return {};
}

std::string hardwareRegisterName(uint32_t id, Chip chip) {
  for (const char* name : {"HW_REG_WAVE_SCHED_MODE", "HW_REG_WAVE_MODE", "HW_REG_MODE"})
    if (namedValue(name, chip) == id) return name;
  return std::to_string(id);
}

std::string temporalHintName(Traits operation, uint32_t hint, uint32_t scope) {
  constexpr uint32_t kBypass = 3;  // with the system's scope, which is 3 too
  if (hint == 0) return "TH_DEFAULT";
  if (operation.has(Trait::Atomic)) return nameOf("TH_ATOMIC_", hint);
  const bool savesState = operation.has(Trait::SideEffect) && !operation.has(Trait::Load);  // tensor_save
  const std::string prefix = operation.has(Trait::Store) || savesState ? "TH_STORE_" : "TH_LOAD_";
  return hint == kBypass && scope == kBypass ? prefix + "BYPASS" : nameOf(prefix, hint);
}

}  // namespace asmopt
