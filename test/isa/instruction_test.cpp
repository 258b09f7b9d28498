// What one line of text comes to. tools/update-opcode-table holds every opcode against LLVM; these cases
// cover what LLVM does not know: roles, traits, figures, corrections and messages.
#include <fmt/format.h>

#include "ir/editor.h"
#include "ir/forms/constraints.h"
#include "ir/forms/field_store.h"
#include "ir/forms/instruction_text.h"
#include "isa/rules/hazards.h"
#include "isa/table/opcode_table.h"
#include "support/catch.h"
#include "support/plain_expressions.h"

namespace asmopt {
namespace {

using enum Chip;

ParsedInstruction parseWithAddress(std::string_view text, Chip chip) {
  PlainExpressions expressions;
  expressions.symbols = {{"tile", 8}, {"pitch", 16}, {"clamp", 3}};
  static FieldStore store;
  return parseInstruction(text, {chip}, expressions, store);
}

Instruction parse(std::string_view text, Chip chip = Gfx950) {
  return parseWithAddress(text, chip).instruction;
}

/// Each operand as ACCESS:REGISTER, then its role unless it is a plain result or source.
std::string operandsOf(std::string_view text, Chip chip = Gfx950) {
  constexpr EnumArray<Role, std::string_view> kRoles{{"", "", "/A", "/B", "/C", "/index", "/scale",
                                                      "/address", "/data", "/lane", "/carry", "/select",
                                                      "/base", "/mask", "/hidden"}};
  const Instruction instruction = parse(text, chip);
  std::string result;
  for (const Operand& operand : instruction.operands()) {
    const std::string name = operand.regs.file() == RegFile::Mode ? "mode" : registerName(operand.regs);
    result += fmt::format("{}{}{}:{}{}", result.empty() ? "" : " ", operand.read ? "r" : "",
                          operand.written ? "w" : "", name, kRoles[operand.role]);
  }
  return result;
}

std::string banksOf(std::string_view text) {
  const Instruction instruction = parse(text, Gfx1250);
  std::string fields;
  for (const Operand& operand : instruction.operands())
    if (operand.regs.isVector()) fields += "012d-"[static_cast<size_t>(operand.bank)];
  return fields;
}

bool isSame(std::string_view left, std::string_view right, Chip chip = Gfx950) {
  const Instruction a = parse(left, chip);
  const Instruction b = parse(right, chip);
  return a.isInstruction() && a.opcode == b.opcode && a.signature == b.signature && a.traits == b.traits &&
         std::ranges::equal(a.operands(), b.operands());
}

TEST_CASE("a line breaks a constraint exactly where its near miss does not") {
  const auto check = [](Breach breach, Chip chip, std::string_view broken, std::string_view sound) {
    INFO(broken);
    CHECK(breachesOf(parse(broken, chip), chip) == Breaches{breach});
    CHECK(breachesOf(parse(sound, chip), chip).empty());
  };
  check(Breach::Reach, Gfx1250, "v_cvt_f32_f16_e32 v0, v128", "v_cvt_f32_f16_e32 v128, v127");
  check(Breach::Reach, Gfx1250, "v_fmaak_f16 v128, v0, v1, 1.5", "v_add_f16 v128, v0, v1");
  check(Breach::Overlap, Gfx942, "v_qsad_pk_u16_u8 v[0:1], v[2:3], v1, v[4:5]",
        "v_qsad_pk_u16_u8 v[0:1], v[2:3], v2, v[4:5]");
  check(Breach::Overlap, Gfx1250, "v_cvt_scalef32_pk8_fp4_f32 v0, v[8:15], v0",
        "v_cvt_scalef32_pk8_fp4_f32 v0, v[8:15], v1");
  check(Breach::Overlap, Gfx942, "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[8:23]",
        "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]");
  check(Breach::ConstantBus, Gfx942, "v_fma_f32 v0, v0, s0, s1", "v_fma_f32 v0, v0, s0, s0");
  check(Breach::ConstantBus, Gfx942, "v_cndmask_b32 v0, s0, v1, vcc", "v_cndmask_b32 v0, 1, v1, vcc");
  check(Breach::ConstantBus, Gfx1250, "v_fma_f32 v0, s2, s0, 0x1234", "v_fma_f32 v0, v0, s0, 0x1234");
  check(Breach::ConstantBus, Gfx1250, "v_lshlrev_b64 v[0:1], s0, s[2:3]", "v_lshlrev_b64 v[0:1], s0, v[2:3]");
  check(Breach::Literal, Gfx942, "v_fma_f32 v0, v0, v1, 0x1234", "v_fma_f32 v0, v0, v1, 1.0");
  check(Breach::PairBanks, Gfx1250, "v_dual_mul_f32 v0, v2, v3 :: v_dual_add_f32 v1, v6, v4",
        "v_dual_mul_f32 v0, v2, v3 :: v_dual_add_f32 v1, v2, v4");
  CHECK(parse("v_add_f16 v128, v0, v1", Gfx1250).sizeBytes == 8);
}

TEST_CASE("every mnemonic decodes to forms with exactly one unit") {
  constexpr std::array kUnits{Trait::Valu, Trait::Salu, Trait::Sopp,  Trait::Smem,
                              Trait::Vmem, Trait::Ds,   Trait::Export};
  std::vector<std::string_view> faulty;
  size_t forms = 0;
  for (const Chip chip : allOf<Chip>()) {
    for (const std::string_view name : allMnemonics()) {
      const OpcodeInfo* opcode = findOpcode(chip, name);
      if (opcode == nullptr) continue;
      for (const Form& form : opcode->forms) {
        const auto units = std::ranges::count_if(kUnits, [&](Trait unit) { return form.traits.has(unit); });
        if (units != 1 || form.traits.has(Trait::Matrix) != (form.matrix.cycles > 0)) faulty.push_back(name);
        ++forms;
      }
    }
  }
  CHECK(faulty.empty());
  CHECK(forms > 20000);
}

TEST_CASE("a mnemonic is known only on the chips that have it") {
  CHECK(findOpcode(Gfx950, "v_permlane32_swap_b32") != nullptr);
  CHECK(findOpcode(Gfx942, "v_permlane32_swap_b32") == nullptr);
  CHECK(findOpcode(Gfx1250, "s_waitcnt") == nullptr);
  CHECK(findOpcode(Gfx900, "v_add_f32_e64") != nullptr);
  CHECK(mnemonicOf(*findOpcode(Gfx1250, "ds_read_b32")) == "ds_load_b32");
  CHECK(parse("v_frobnicate v0, ?!").kind == ItemKind::Opaque);
  CHECK(parse("v_dual_mov_b32 v0, v1 :: v_dual_frobnicate v1", Gfx1250).kind == ItemKind::Opaque);
}

TEST_CASE("spellings of one instruction are equal") {
  CHECK(isSame("V_ADD_U32 v1 v2 v3", "v_add_u32_e32 v1, v2, v3"));
  CHECK(isSame("v_add_u32 v1, v2, s3", "v_add_u32_e64 v1, v2, s3"));
  CHECK(isSame("v_cmp_eq_u32 v1, v2", "v_cmp_eq_u32_e32 vcc, v1, v2"));
  CHECK(isSame("v_mov_b32 v[tile+1], 1.0", "v_mov_b32 v9, 0x3f800000"));
  CHECK(isSame("v_add_f16 v0, -2.0, v1", "v_add_f16 v0, 0xc000, v1"));
  CHECK(isSame("v_add_f32 v0, -|v1|, v2", "v_add_f32_e64 v0, neg(abs(v1)), v2"));
  CHECK(isSame("s_mov_b32 s0, -1", "s_mov_b32 s0, 0xffffffff"));
  CHECK(isSame("s_mov_b64 [exec_lo, exec_hi], [s2,s3]", "s_mov_b64 exec, s[2:3]"));
  CHECK(isSame("v_accvgpr_read v0, acc[tile]", "v_accvgpr_read_b32 v0, a8"));
  CHECK(isSame("ds_read_b32 v0, v1, offset:pitch", "ds_read_b32 v0, v1 offset:0x10"));
  CHECK(isSame("ds_read_b32 v0, v1 offset:0", "ds_read_b32 v0, v1"));
  CHECK(isSame("buffer_load_dword v0, v1, s[4:7], 0 nt, offen, sc0",
               "buffer_load_dword v0, v1, s[4:7], 0 offen sc0 nt"));
  CHECK(isSame("v_pk_add_f16 v0, v1, v2 op_sel_hi:[1,1]", "v_pk_add_f16 v0, v1, v2"));
  CHECK(isSame("ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)", "ds_swizzle_b32 v0, v1 offset:0x401f"));
  CHECK(isSame("v_mfma_f32_16x16x16bf16_1k a[0:3], v[0:1], v[2:3], 0",
               "v_mfma_f32_16x16x16_bf16 a[0:3], v[0:1], v[2:3], 0"));
  CHECK(isSame("s_add_u32 s0, s1, 4", "s_add_co_u32 s0, s1, 4", Gfx1250));
  CHECK(isSame("s_getreg_b32 s0, hwreg(26, 0, 2)", "s_getreg_b32 s0, hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2)",
               Gfx1250));
  // Where an operand is due, a word is a symbol even if a modifier has its name.
  CHECK(isSame("v_add_u32 v0, v1, clamp clamp", "v_add_u32_e64 v0, v1, 3 clamp"));
}

TEST_CASE("different instructions differ") {
  CHECK_FALSE(isSame("v_sub_u32_e64 v0, 1, v1", "v_sub_u32_e64 v0, v1, 1"));
  CHECK_FALSE(isSame("v_add_f32_e64 v0, -v1, v2", "v_add_f32_e64 v0, v1, -v2"));
  CHECK_FALSE(isSame("v_add_f32_e64 v0, v1, v2", "v_add_f32_e32 v0, v1, v2"));
  CHECK_FALSE(isSame("v_pk_add_u16 v0, -1, v1", "v_pk_add_u16 v0, 0xffff, v1", Gfx1250));
  CHECK_FALSE(isSame("ds_write2_b32 v0, v1, v2 offset0:1", "ds_write2_b32 v0, v1, v2 offset1:1"));
  CHECK_FALSE(isSame("v_mov_b32 v0, v1 row_shr:1", "v_mov_b32 v0, v1 row_shl:1"));
  CHECK_FALSE(isSame("v_add_f16 v0.l, v1.h, v2.l", "v_add_f16 v0.l, v1.l, v2.l", Gfx1250));
}

TEST_CASE("hidden operands are listed after the spelled ones") {
  CHECK(operandsOf("v_addc_co_u32 v0, vcc, v1, v2, vcc") == "w:v0 w:vcc r:v1 r:v2 r:vcc/carry r:exec/mask");
  CHECK(operandsOf("v_cmpx_eq_u32 vcc, 0, v1") == "w:vcc r:v1 r:exec/mask w:exec/hidden");
  CHECK(operandsOf("v_cndmask_b32 v0, 0, v1", Gfx1250) == "w:v0 r:v1 r:vcc_lo/select r:exec_lo/mask");
  CHECK(operandsOf("v_div_fmas_f32 v0, 1.0, 1.0, v1") == "w:v0 r:v1 r:exec/mask r:mode/hidden r:vcc/hidden");
  CHECK(operandsOf("s_and_saveexec_b64 s[0:1], vcc") == "w:s[0:1] r:vcc rw:exec/hidden w:scc/hidden");
  CHECK(operandsOf("s_cbranch_execz done") == "r:exec/hidden");
  CHECK(operandsOf("v_mov_b32 v0, src_vccz") == "w:v0 r:vcc r:exec/mask");
  CHECK(operandsOf("v_readlane_b32 s0, v1, m0") == "w:s0 r:v1 r:m0/lane");
  CHECK(operandsOf("v_nop").empty());
  CHECK(operandsOf("s_setreg_b32 hwreg(HW_REG_MODE), s0") == "r:s0 rw:mode/hidden");
  CHECK(operandsOf("s_setreg_b32 hwreg(HW_REG_TRAPSTS), s0") == "r:s0");
  CHECK(operandsOf("s_mov_b32 s0, src_flat_scratch_base_hi", Gfx1250) == "w:s0 r:s103/base");
  CHECK(operandsOf("v_dual_mov_b32 v0, 1 :: v_dual_cndmask_b32 v1, v2, v3", Gfx1250) ==
        "w:v0 w:v1 r:v2 r:v3 r:exec_lo/mask r:vcc_lo/hidden");
}

TEST_CASE("a destination that keeps some of its bits is read") {
  const auto keeps = [](std::string_view text, Chip chip = Gfx950) {
    return parse(text, chip).operands()[0].read;
  };
  for (const char* text :
       {"v_fmac_f32 v0, v1, v2", "v_mov_b32 v0, v1 row_shr:1", "v_writelane_b32 v0, s0, 1",
        "s_cmov_b32 s0, s1", "s_bitset1_b32 s0, 3", "s_addk_i32 s0, 1", "s_movreld_b32 s0, s1",
        "v_pk_fmac_f16 v0, v1, v2", "v_cvt_pkaccum_u8_f32 v0, v1, v2", "v_fma_mixlo_f16 v0, v1, v2, v3",
        "v_mov_b32 v0, v1 dst_sel:BYTE_0", "v_fma_f16 v0, v1, v2, v3", "v_cvt_pk_fp8_f32 v0, v1, v2",
        "global_load_short_d16_hi v0, v[2:3], off", "ds_read_u8_d16 v0, v1",
        "buffer_atomic_add v0, off, s[0:3], 0 sc0"}) {
    INFO(text);
    CHECK(keeps(text));
    CHECK(parse(text).operands()[0].written);
  }
  CHECK(keeps("v_madak_f16 v0, v1, v2, 0x3c00"));
  CHECK(keeps("v_madmk_f16 v0, v1, 0x3c00, v2"));
  CHECK(keeps("image_load v0, v1, s[0:7] dmask:1 d16", Gfx906));
  CHECK(keeps("v_minimummaximum_f16 v0, v1, v2, v3", Gfx1250));
  CHECK_FALSE(keeps("v_mad_legacy_f16 v0, v1, v2, v3"));
  CHECK(keeps("v_cvt_f16_f32 v0, v1", Gfx1250));
  CHECK_FALSE(keeps("v_cvt_f16_f32 v0, v1"));
  CHECK_FALSE(keeps("v_mov_b32 v0, v1 dst_sel:BYTE_0 dst_unused:UNUSED_PAD"));
  CHECK(operandsOf("v_permlane16_swap_b32 v0, v1") == "rw:v0 rw:v1 r:exec/mask");
}

TEST_CASE("memory operations have roles, directions and sizes") {
  CHECK(operandsOf("ds_write2_b64 v0, v[2:3], v[4:5]") ==
        "r:v0/address r:v[2:3]/data r:v[4:5]/data r:exec/mask");
  CHECK(operandsOf("buffer_atomic_add v0, off, s[0:3], 0") == "r:v0/data r:s[0:3]/address r:exec/mask");
  CHECK(operandsOf("buffer_load_dword v1, s[4:7], 0 offen lds") ==
        "r:v1/address r:s[4:7]/address r:exec/mask r:m0/hidden");
  CHECK(operandsOf("tensor_load_to_lds s[0:3], s[4:11]", Gfx1250) == "r:s[0:3]/address r:s[4:11]/address");

  using enum Trait;
  const auto check = [](std::string_view text, Chip chip, int dwords, Traits traits) {
    INFO(text);
    CHECK(parse(text, chip).dwords == dwords);
    CHECK(parse(text, chip).traits == traits);
  };
  check("ds_read2_b64 v[0:3], v4", Gfx950, 4, {Ds, Load});
  check("ds_add_u32 v0, v1 gds", Gfx908, 1, {Ds, Load, Store, Atomic, Gds});
  check("ds_bpermute_b32 v0, v1, v2", Gfx950, 1, {Ds, CrossesLanes});
  check("buffer_load_dwordx4 v1, s[4:7], 0 offen lds", Gfx950, 4, {Vmem, Buffer, Load, LdsFill});
  check("global_load_dword v[0:1], off lds", Gfx90a, 1, {Vmem, Load, LdsFill});
  check("buffer_store_dwordx3 v[0:2], off, s[4:7], s0 sc1", Gfx950, 3,
        {Vmem, Buffer, Store, WideStore, RegisterSoffset, Coherent});
  check("flat_atomic_add v0, v[2:3], v1 sc0", Gfx950, 1, {Vmem, Flat, Load, Store, Atomic});
  check("buffer_wbl2 sc1", Gfx950, 0, {Vmem, Buffer, CacheWriteback, Coherent});
  check("s_memtime s[0:1]", Gfx950, 2, {Smem, Clock});
  check("buffer_load_b32 v0, off, s[4:7], null scope:SCOPE_DEV", Gfx1250, 1, {Vmem, Buffer, Load, Coherent});
  check("global_store_async_from_lds_b64 v0, v1, s[0:1]", Gfx1250, 2, {Vmem, Store, LdsDrain, Async});
  check("tensor_load_to_lds s[0:3], s[4:11]", Gfx1250, 1, {Vmem, Load, LdsFill, Tensor});
  check("global_prefetch_b8 v0, s[0:1]", Gfx1250, 0, {Vmem, Prefetch});
}

TEST_CASE("an MFMA's passes depend on its shape, the chip and its formats") {
  const auto check = [](std::string_view text, Chip chip, int passes, Trait kind) {
    INFO(text);
    const Instruction mfma = parse(text, chip);
    CHECK(mfma.matrixPasses == passes);
    CHECK(mfma.matrixCycles == 4 * passes);
    CHECK((mfma.traits & Traits{Trait::Xdl, Trait::Sgemm, Trait::Dgemm}) == Traits{kind});
  };
  check("v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", Gfx908, 8, Trait::Xdl);
  check("v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", Gfx942, 4, Trait::Xdl);
  check("v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0", Gfx90a, 16, Trait::Xdl);
  check("v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0", Gfx942, 16, Trait::Sgemm);
  check("v_mfma_f32_32x32x4_xf32 a[0:15], v[0:1], v[2:3], 0", Gfx942, 8, Trait::Xdl);
  check("v_mfma_f32_16x16x4_4b_f16 a[0:15], v[0:1], v[2:3], 0", Gfx950, 8, Trait::Xdl);
  check("v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], 0", Gfx942, 8, Trait::Dgemm);
  check("v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], 0", Gfx950, 16, Trait::Dgemm);
  check("v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[8:15], 0 cbsz:4", Gfx950, 8, Trait::Xdl);
  check("v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[8:13], 0 cbsz:4 blgp:2", Gfx950, 4, Trait::Xdl);
  CHECK(operandsOf("v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[2:5], v6") ==
        "rw:a[0:3] r:v[0:1]/A r:v[2:5]/B r:v6/index r:a[0:3]/C r:exec/mask r:mode/hidden");
}

TEST_CASE("a WMMA's figures depend on its formats") {
  const auto figures = [](std::string_view text) {
    const Instruction wmma = parse(text, Gfx1250);
    return fmt::format("{} cycles, {} or {} slots", wmma.matrixCycles, wmma.coexecSlots, wmma.coexecSlotsIsa);
  };
  CHECK(figures("v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0") == "8 cycles, 4 or 4 slots");
  CHECK(figures("v_wmma_f32_16x16x64_fp8_bf8 v[0:7], v[8:15], v[16:23], 0") == "4 cycles, 4 or 1 slots");
  CHECK(figures("v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], 0") == "16 cycles, 8 or 8 slots");
  CHECK(figures("v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32") == "8 cycles, 2 or 2 slots");
  CHECK(figures("v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0") == "8 cycles, 8 or 3 slots");
  CHECK(figures("v_wmma_f32_16x16x128_f8f6f4 v[0:7], v[8:15], v[24:31], 0 matrix_a_fmt:MATRIX_FMT_FP4 "
                "matrix_b_fmt:4") == "4 cycles, 4 or 1 slots");

  const std::string plain = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]";
  CHECK(parse(plain + " matrix_b_reuse", Gfx1250).reuseB);
  CHECK(isSame(plain, plain + " matrix_b_reuse", Gfx1250));
}

TEST_CASE("bank fields follow the encoding") {
  CHECK(banksOf("v_fmamk_f32 v0, v1, 1.5, v2") == "d02");
  CHECK(banksOf("v_fmac_f32 v0, v1, v2") == "d01");
  CHECK(banksOf("buffer_store_b32 v0, v1, s[0:3], null offen") == "d0");
  CHECK(banksOf("global_store_b32 v0, v1, s[0:1]") == "01");
  CHECK(banksOf("ds_store_2addr_b32 v0, v1, v2") == "012");
  CHECK(banksOf("v_permlane16_swap_b32 v0, v1") == "d0");
  CHECK(banksOf("v_wmma_scale_f32_16x16x128_f8f6f4 v[250:257], v[8:23], v[24:39], v[0:7], v40, v41") ==
        "d012--");
}

TEST_CASE("modifiers decide the forwarding traits") {
  CHECK(parse("v_mov_b32 v0, v1 dst_sel:WORD_1").is(Trait::DstSelect));
  CHECK_FALSE(parse("v_mov_b32 v0, v1 src0_sel:WORD_1").is(Trait::DstSelect));
  CHECK(parse("v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,0,1]").is(Trait::DstSelect));
  CHECK_FALSE(parse("v_fma_f16 v0, v1, v2, v3 op_sel:[1,1,1,0]").is(Trait::DstSelect));
  CHECK(parse("v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, v3 op_sel:[0,0,1,0]").is(Trait::CvtScaleHigh));
  CHECK(parse("v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, v3").is(Trait::CvtScaleLow));
  CHECK(parse("v_pk_add_f16 v0, v1, v2").is(Trait::PackedForward));
  CHECK_FALSE(parse("v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1]").is(Trait::PackedForward));
  CHECK_FALSE(parse("v_fma_mix_f32 v0, v1, v2, v3").is(Trait::PackedForward));
}

TEST_CASE("immediates are encoded as the assembler does") {
  CHECK(parse("s_waitcnt vmcnt(17) & lgkmcnt(3), expcnt_sat(99)").imm == 0x4371);
  CHECK(parse("s_waitcnt vmcnt(tile+1)").waits[Counter::Vm] == 9);
  CHECK_FALSE(parse("s_waitcnt vmcnt(0)").waits.waitsOn(Counter::Lgkm));
  CHECK(parse("s_waitcnt 0").waits[Counter::Lgkm] == 0);
  CHECK(parse("s_waitcnt_depctr depctr_va_vdst(3) depctr_vm_vsrc(2)", Gfx1250).imm == 0x3f8b);
  CHECK(parse("s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)", Gfx1250).imm ==
        0x491);
  CHECK(parse("s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)", Gfx900).imm == 0x122);
  CHECK(parse("s_barrier_signal -1", Gfx1250).imm == parse("s_barrier_wait 0xffff", Gfx1250).imm);
  const Instruction setreg = parse("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 0x1001", Gfx1250);
  CHECK(setreg.imm == 0x641);
  CHECK(setreg.value == 0x1001);
  CHECK(parse("s_getreg_b32 s0, {size: 1, id: HW_REG_MODE, offset: 25}").imm == 0x641);
}

TEST_CASE("the operand that may hold an address is handed back") {
  CHECK(parseWithAddress("s_cbranch_scc1 done", Gfx950).address.unresolved == "done");
  CHECK(parseWithAddress("s_branch 65500", Gfx950).address.constant == 65500);
  CHECK(parseWithAddress("s_add_u32 s0, s0, f@rel32@lo+4", Gfx950).addressText == "f@rel32@lo+4");
  CHECK(parseWithAddress("s_add_i32 s0, far, 4", Gfx950).addressText == "far");
  CHECK(parseWithAddress("s_prefetch_inst_pc_rel 0x100, null, 31", Gfx1250).addressText == "0x100");
  CHECK(isSame("s_branch here", "s_branch there"));
  CHECK(parse("s_add_u32 s0, s0, far").sizeBytes == 8);
  CHECK(parse("s_add_u32 s0, s0, 64").sizeBytes == 4);
}

TEST_CASE("packed f32 on gfx1250 takes the SGPR pairs that shipped kernels use") {
  CHECK(operandsOf("v_pk_mul_f32 v[0:1], s[2:3], v[4:5]", Gfx1250).starts_with("w:v[0:1] r:s[2:3] r:v[4:5]"));
}

TEST_CASE("a bad instruction is refused with its cause") {
  const auto refuses = [](std::string_view text, const std::string& cause, Chip chip = Gfx950) {
    INFO(text);
    CHECK_THROWS_WITH(parse(text, chip), hasText(cause));
  };
  refuses("v_mov_b32 v256, 0", "v256 is outside v0 to v255");
  refuses("v_mov_b32 v99999999999999999999, 0", "is outside");
  refuses("ds_read_b128 v[254:257], v0", "v257 is outside");
  refuses("s_mov_b32 s102, 0", "s0 to s101");
  refuses("v_mov_b32 v[-1], 0", "outside");
  refuses("ds_read_b64 v[3:2], v0", "reversed");
  refuses("ds_read_b64 v[0:999], v0", "wider than", Gfx1250);
  refuses("v_mov_b32 v[nowhere+1], 0", "`nowhere` has no value");
  refuses("ds_read_b64 v[0:2], v0", "must be 2 registers wide, not 3");
  refuses("ds_read_b64 v[1:2], v0", "even register on gfx950");
  refuses("s_mov_b64 s[1:2], 0", "multiple of 2");
  refuses("s_mov_b64 [s0, s2], 0", "consecutive");
  refuses("v_mov_b32 v0, a0", "gfx900 has no AGPRs", Gfx900);
  refuses("s_mov_b32 s0, v0", "must be a scalar register or a constant");
  refuses("v_mov_b32 v0", "takes 2 operands, not 1");
  refuses("v_mov_b32 v0, v0, v0, v0, v0, v0, v0", "too many operands");
  refuses("v_mov_b32 v[0, 1", "expected `]`");
  refuses("ds_read_b32 v0, v1 ofset:4", "no modifier `ofset:`");
  refuses("global_load_dword v0, v[2:3], off glc", "no modifier `glc` on gfx950");
  refuses("buffer_load_dword v0, v1, s[0:3], 0", "idxen and offen");
  refuses("v_mov_b32_dpp v0, v1", "lane control");
  refuses("v_cmp_eq_f64_e32 vcc, v[0:1], v[3:4]", "even");
  refuses("v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[8:15], 0", "formats");
  refuses("s_waitcnt vmcnt(64)", "vmcnt must be from 0 to 63");
  refuses("s_waitcnt dscnt(0)", "no field `dscnt`");
  refuses("v_dual_mov_b32 v0, v1", "expected `::`", Gfx1250);
  refuses("v_mov_b32 v0, v1 :: v_mov_b32 v2, v3", "only v_dual_*", Gfx1250);
  CHECK_NOTHROW(parse("ds_read_b64 v[1:2], v0", Gfx908));
}

TEST_CASE("no hazard reaches further than its chip's record says") {
  for (const HazardRow& row : hazardRows())
    row.chips.forEach(
        [&](Chip chip) { CHECK(std::ranges::max(row.distance.byPasses) <= kChips[chip].hazardReach); });
}

TEST_CASE("a built instruction equals the parsed one, and spells VGPRs within their bank") {
  Program program{.target = {Gfx1250}};
  const Instruction built = Editor(program).build("v_bfe_u32", {RegRange{300, 1}, RegRange{2, 1}, 8, 200});
  CHECK(printInstruction(built, Gfx1250) == "v_bfe_u32 v44, v2, 8, 0xc8");
  CHECK(built.signature == parse(printInstruction(built, Gfx1250), Gfx1250).signature);
  CHECK(built.writes({300, 1}));
  CHECK(built.id + 1 == program.nextId);
  CHECK_THROWS_AS(Editor(program).build("s_barrier", {}), std::logic_error);
}

TEST_CASE("a half of a register keeps the other half") {
  CHECK(operandsOf("v_mov_b16_e32 v0.h, v1.l", Gfx1250) == "rw:v0 r:v1 r:exec_lo/mask");
  CHECK(operandsOf("v_swap_b16 v0.h, v1.l", Gfx1250) == "rw:v0 rw:v1 r:exec_lo/mask");
  CHECK(!isSame("v_mov_b16 v0.h, v1.l", "v_mov_b16 v0.l, v1.l", Gfx1250));
  CHECK(parse("v_mov_b16 v127.h, v1.l", Gfx1250).sizeBytes == 4);
  CHECK(parse("v_mov_b16 v128.h, v1.l", Gfx1250).sizeBytes == 8);
}

TEST_CASE("a sparse MFMA's old name runs its types together") {
  CHECK(isSame("v_smfmac_f32_16x16x64bf8fp8 v[0:3], v[4:5], v[8:11], v12",
               "v_smfmac_f32_16x16x64_bf8_fp8 v[0:3], v[4:5], v[8:11], v12"));
}

}  // namespace
}  // namespace asmopt
