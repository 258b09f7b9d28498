// What the editor changes in the text, and what it leaves.
#include "ir/editor.h"

#include "ir/cfg.h"
#include "ir/forms/fields.h"
#include "ir/forms/instruction_text.h"
#include "support/in_place_editor.h"
#include "test/parsers/support.h"

namespace asmopt::test {
namespace {

constexpr RegRange vgpr(Reg first, uint16_t count = 1) { return {first, count}; }
constexpr RegRange sgpr(Reg first, uint16_t count = 1) {
  return {static_cast<Reg>(reg::kSgpr0 + first), count};
}

template <typename Change>
std::string edited(const std::string& text, const Change& change, std::string_view mcpu = "gfx942") {
  Program program = parseText(text, mcpu);
  test::InPlaceEditor editor(program);
  return change(editor) ? printText(program) : "refused";
}

const std::string kKernel = R"(.set rows, 4
.globl k
.type k,@function
k:
  s_endpgm
.type helper,@function
helper:
  s_cbranch_scc1 1f
1:
  s_setpc_b64 s[30:31]
.set helper.num_vgpr, 3
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr rows * 2 // two each
  .amdhsa_next_free_sgpr later
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
.set later, 16
.amdgpu_metadata
---
amdhsa.version: [1, 2]  ; größer
amdhsa.kernels:
  - .name: k
    .symbol: 'k.kd'
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 8  // as above
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [64, 4, 1]
...
.end_amdgpu_metadata
)";

TEST_CASE("an instruction prints itself from its fields") {
  const auto [chip, written, printed] = GENERATE(table<std::string, std::string, std::string>({
      {"gfx942", "V_FMA_F32 v[n], -|v1|, neg(2.0), abs(s[n]) clamp mul:2",
       "v_fma_f32 v4, -|v1|, neg(2.0), |s4| clamp mul:2"},
      {"gfx942", "v_add_f32_e64 v0, 1e-3, v1", "v_add_f32_e64 v0, 0.001, v1"},
      {"gfx942", "v_mov_b32 v0, lit(n)", "v_mov_b32 v0, lit(4)"},
      {"gfx942", "v_mov_b32 v0, v1 quad_perm:[3,2,1,0] bound_ctrl:0",
       "v_mov_b32 v0, v1 quad_perm:[3,2,1,0] bound_ctrl:1"},
      {"gfx942", "v_mov_b32_sdwa v0, sext(v1) src0_sel:WORD_1",
       "v_mov_b32_sdwa v0, sext(v1) src0_sel:WORD_1"},
      {"gfx942", "global_load_dword v0, v[2:3], off offset:-n sc1",
       "global_load_dword v0, v[2:3], off offset:-4 sc1"},
      {"gfx942", "s_waitcnt lgkmcnt(0) & vmcnt(n*5)", "s_waitcnt vmcnt(20) lgkmcnt(0)"},
      {"gfx942", "s_add_u32 s0, scc, far@rel32@lo+4", "s_add_u32 s0, src_scc, far@rel32@lo+4"},
      {"gfx1250", "v_mov_b16_e32 v0.h, v[n].l", "v_mov_b16_e32 v0.h, v4.l"},
      {"gfx1250", "v_dual_mov_b32 v0, n::v_dual_add_f32 v1, v2, v3",
       "v_dual_mov_b32 v0, 4 :: v_dual_add_f32 v1, v2, v3"},
      {"gfx1250", "global_store_b32 v0, v1, s[0:1] th:TH_STORE_BYPASS scope:SCOPE_SYS",
       "global_store_b32 v0, v1, s[0:1] th:TH_STORE_BYPASS scope:SCOPE_SYS"},
  }));
  const Program program = parseText(".set n, 4\n" + written + "\n", chip);
  CHECK(printInstruction(program.items.front(), program.target.chip) == printed);
}

TEST_CASE("a changed operand is an edit of its span") {
  const std::string line = ".set a, 2\n\tV_FMA_F32  v[a],  -|v[a+1]|, /* b */ v[a + 2], a  ; why\n";
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeRegister(0, 1, vgpr(9)); }) ==
        ".set a, 2\n\tV_FMA_F32  v[a],  -|v9|, /* b */ v[a + 2], a  ; why\n");
  CHECK(edited(line, [](test::InPlaceEditor& e) {
          return e.changeConstant(0, 3, 7) && e.changeRegister(0, 0, vgpr(0)) &&
                 e.changeRegister(0, 2, sgpr(5));
        }) == ".set a, 2\n\tV_FMA_F32  v0,  -|v[a+1]|, /* b */ s5, 7  ; why\n");
  CHECK(edited(
            "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v[1+2]\n",
            [](test::InPlaceEditor& e) { return e.changeRegister(0, 2, vgpr(5)); },
            "gfx1250") == "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v5, v[1+2]\n");
  CHECK(edited(
            "s_set_vgpr_msb 0x41\nv_add_f32 v1, v[2], v3\n",
            [](test::InPlaceEditor& e) { return e.changeRegister(1, 0, vgpr(300)); },
            "gfx1250") == "s_set_vgpr_msb 0x41\nv_add_f32 v44 /*v300*/, v[2], v3\n");
  CHECK_THAT(edited(".macro m r\nv_mov_b32 v[\\r], v[\\r+1]\n.endm\nm 4\nm 6\n",
                    [](test::InPlaceEditor& e) { return e.changeRegister(1, 0, vgpr(9)); }),
             hasText("\nm 4\n") && hasText("\nv_mov_b32 v9, v[6+1]\n"));
}

TEST_CASE("a modifier is changed, added where the assembler wants it, or removed") {
  const std::string line = "buffer_load_dword v1, v0, s[4:7], 0 offen sc1 // x\n";
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeModifier(0, "offset", 16); }) ==
        "buffer_load_dword v1, v0, s[4:7], 0 offen offset:16 sc1 // x\n");
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeModifier(0, "sc1", 0); }) ==
        "buffer_load_dword v1, v0, s[4:7], 0 offen // x\n");
  CHECK(edited("ds_read_b32 v1, v0 offset:2*4\n", [](test::InPlaceEditor& e) {
          return e.changeModifier(0, "offset", 12);
        }) == "ds_read_b32 v1, v0 offset:12\n");
}

TEST_CASE("an edit may keep a breach of a constraint, but not add one") {
  const auto toSgpr = [](test::InPlaceEditor& e) { return e.changeRegister(0, 2, sgpr(1)); };
  CHECK(edited("v_fma_f32 v0, s1, v1, v2\n", toSgpr) == "v_fma_f32 v0, s1, s1, v2\n");
  CHECK(edited("v_fma_f32 v0, s0, v1, v2\n", toSgpr) == "refused");
  CHECK(edited("v_fma_f32 v0, s0, s2, v2\n", toSgpr) == "v_fma_f32 v0, s0, s1, v2\n");
}

TEST_CASE("an edit that no encoding has is refused") {
  const std::string line = "ds_read_b64 v[2:3], v0\n";
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeRegister(0, 0, vgpr(3, 2)); }) == "refused");
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeRegister(0, 1, sgpr(0)); }) == "refused");
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeConstant(0, 2, 1); }) == "refused");
  CHECK(edited(line, [](test::InPlaceEditor& e) { return e.changeModifier(0, "offen", 1); }) == "refused");
  CHECK(edited("// asm-opt: off\n" + line, [](test::InPlaceEditor& e) {
          return e.changeRegister(positionOf(e.program(), "ds_"), 1, vgpr(1));
        }) == "refused");
}

TEST_CASE("an edited instruction is what the parser makes of its new text, and has a new revision") {
  Program program = parseText("v_add_u32 v0, 1, v1\ns_endpgm\n");
  const Revision before = program.revision;
  REQUIRE(cfgOf(program).blocks.front().end == 2);
  test::InPlaceEditor editor(program);
  REQUIRE(editor.changeConstant(0, 1, 1000));
  REQUIRE(editor.changeRegister(0, 2, vgpr(7)));
  CHECK(program.revision != before);
  const Instruction parsed = parseText(printText(program)).items.front();
  CHECK(program.items.front().signature == parsed.signature);
  CHECK(program.items.front().sizeBytes == 8);
  CHECK(std::ranges::equal(program.items.front().operands(), parsed.operands()));

  Editor::Version old = editor.replaceItems({program.items.back()});
  CHECK(cfgOf(program).blocks.front().end == 1);
  editor.restore(std::move(old));
  CHECK(cfgOf(program).blocks.front().end == 2);
}

TEST_CASE("a branch by number follows an instruction that an edit makes longer") {
  CHECK(edited("s_cbranch_scc1 1\nv_mov_b32 v0, 0\ns_endpgm\n", [](test::InPlaceEditor& e) {
          return e.changeConstant(1, 1, 1000);
        }) == "s_cbranch_scc1 2\nv_mov_b32 v0, 0x3e8\ns_endpgm\n");
}

TEST_CASE("a kernel has its blocks, descriptor, metadata and resource symbols") {
  const Program program = parseText(kKernel);
  REQUIRE(program.kernels.size() == 2);
  const Kernel& kernel = program.kernels[0];
  CHECK(kernel.descriptor.valueOf(".amdhsa_next_free_vgpr") == 8);
  CHECK(kernel.descriptor.valueOf(".amdhsa_next_free_sgpr") == 16);
  CHECK(kernel.metadata.valueOf(".reqd_workgroup_size.1") == 4);
  CHECK(kernel.metadata.find(".args.0.value_kind")->text == "global_buffer");
  CHECK(program.kernels[1].resources.valueOf(".num_vgpr") == 3);
  CHECK(blocksOf(program, kernel).size() == 1);
  CHECK(kernelOf(program, blocksOf(program, program.kernels[1])[1]) == &program.kernels[1]);
  CHECK(parseText("k:\n.amdgpu_metadata\n[: &a [*a\n.end_amdgpu_metadata\ns_endpgm\n").items.size() == 2);
}

TEST_CASE("each setting of a kernel is edited in place") {
  const auto replaced = [](std::string text, const std::string& old, const std::string& now) {
    return text.replace(text.find(old), old.size(), now);
  };
  std::string expected = replaced(kKernel, "rows * 2", "24");
  expected = replaced(expected, ".vgpr_count: 8", ".vgpr_count: 24");
  expected = replaced(expected, "[64, 4,", "[64, 2,");
  expected = replaced(expected, "num_vgpr, 3", "num_vgpr, 12");
  expected = replaced(expected, ".end_amdhsa", "\t.amdhsa_tg_split 1\n.end_amdhsa");
  CHECK(edited(kKernel, [](test::InPlaceEditor& e) {
          return e.setSetting(0, &Kernel::descriptor, ".amdhsa_next_free_vgpr", 24) &&
                 e.setSetting(0, &Kernel::descriptor, ".amdhsa_next_free_sgpr", 16) &&
                 e.setSetting(0, &Kernel::descriptor, ".amdhsa_tg_split", 1) &&
                 e.setSetting(0, &Kernel::metadata, ".vgpr_count", 24) &&
                 e.setSetting(0, &Kernel::metadata, ".reqd_workgroup_size.1", 2) &&
                 e.setSetting(1, &Kernel::resources, ".num_vgpr", 12) &&
                 !e.setSetting(0, &Kernel::metadata, ".none", 1);
        }) == expected);
  CHECK(assembled(expected));
}

}  // namespace
}  // namespace asmopt::test
