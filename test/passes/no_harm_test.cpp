// Code that was tuned comes out no slower, and a repair stands where it costs least.
#include <fmt/core.h>

#include "ir/intent.h"
#include "ir/source.h"
#include "passes/run_tool.h"
#include "support/catch.h"

namespace asmopt::test {
namespace {

std::string repaired(const std::string& text) {
  const JobResult result = runTool(text, {"--mcpu=gfx942", "-O1", "--annotate=none"});
  REQUIRE(result.status == ExitStatus::Done);
  return result.assembly;
}

TEST_CASE("a gap that --check passes in silence gets no wait") {
  const std::string ruledOut =
      "global_load_dword v1, v0, s[4:5]\ns_cmp_eq_u32 s8, 1\ns_cbranch_scc1 .Lno_second\n"
      "global_load_dword v2, v0, s[4:5] offset:256\n.Lno_second:\ns_cmp_eq_u32 s8, 1\ns_cbranch_scc1 "
      ".Lshort\n"
      "s_waitcnt vmcnt(1)\nv_add_u32 v3, v1, v1\n.Lshort:\ns_endpgm\n";
  CHECK(repaired(ruledOut) == ruledOut);
  std::string possible = ruledOut;
  possible.replace(possible.rfind("s8"), 2, "s9");
  CHECK(repaired(possible).find("vmcnt(0)") != std::string::npos);

  const std::string allowed =
      "s_waitcnt 0\nds_read_b32 v1, v0\nv_mov_b32 v2, v1 // asm-opt: allow=wait-lds\ns_endpgm\n";
  CHECK(repaired(allowed) == allowed);
}

TEST_CASE("what only a way into a loop lacks is repaired on that way") {
  const std::string round = "s_sub_u32 s8, s8, 1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 .Lloop\n";
  const std::string loads = "global_load_dword v1, v0, s[4:5]\nglobal_load_dword v2, v0, s[4:5]\n";
  const std::string loop = ".Lloop:\nv_add_u32 v3, v1, v3\n" + round + "s_endpgm\n";
  CHECK(repaired(loads + loop) == loads + "s_waitcnt vmcnt(1)\n" + loop);

  const std::string lane = "v_readfirstlane_b32 s4, v0\n";
  const std::string reader = ".Lloop:\nglobal_store_dword v0, v0, s[4:5]\n" + round + "s_endpgm\n";
  CHECK(repaired(lane + reader) == lane + "s_nop 4\n" + reader);

  const std::string hot = ".Lloop:\ns_cbranch_vccnz .Lcold\n.Lback:\nv_add_u32 v3, v1, v3\n" + round +
                          "s_endpgm\n.Lcold:\nds_read_b32 v1, v0\n";
  CHECK(repaired(hot + "s_branch .Lback\n") == hot + "s_waitcnt lgkmcnt(0)\ns_branch .Lback\n");

  // The end of the loop before is no cheaper.
  const std::string first = ".Lfirst:\nglobal_load_dword v1, v0, s[4:5]\ns_cbranch_vccnz .Lfirst\n";
  CHECK(repaired(first + loop) == first + "s_waitcnt vmcnt(0)\n" + loop);

  const std::string nest = ".Louter:\nv_mfma_f32_4x4x1_16b_f32 a[0:3], v5, v5, a[0:3]\n" +
                           reader.substr(0, reader.rfind("s_endpgm")) + "s_cbranch_vccnz .Louter\ns_endpgm\n";
  CHECK(repaired(lane + nest) == lane + "s_nop 3\n" + nest);
}

TEST_CASE("an unexplained nop that the new order gives a use stays in later runs") {
  const std::string text =
      "v_mfma_f32_32x32x8_f16 a[16:31], v[20:21], v[16:17], a[16:31]\ns_waitcnt lgkmcnt(0)\ns_nop 5\n"
      "s_lshl_b32 s2, s4, 3\ns_mov_b32 m0, s0\ns_nop 3\n"
      "v_smfmac_f32_16x16x32_f16 a[24:27], v[8:9], v[20:23], v11\ns_endpgm\n";
  const std::string once = runTool(text, {"--mcpu=gfx942", "--annotate=none"}).assembly;
  CHECK(once.find(fmt::format("s_nop 3  // [asm-opt] {}", kKeptNopNote)) != std::string::npos);
  CHECK(runTool(once, {"--mcpu=gfx942"}).assembly == once);
}

TEST_CASE("disassembled code keeps a nop that is longer than its hazard needs") {
  const std::string code =
      "\nv_readfirstlane_b32 s4, v0\ns_nop 7\nbuffer_load_dword v1, v2, s[0:3], s4 offen\ns_endpgm\n";
  CHECK(runTool(code, {"--mcpu=gfx942"}).report.textChanged);
  CHECK_FALSE(runTool(std::string(kDisassemblyMark) + code, {"--mcpu=gfx942"}).report.textChanged);
}

TEST_CASE("a change before a loop does not shift it to a worse place") {
  for (const int fillers : {0, 1}) {
    const std::string text =
        ".p2align 8\nk:\ns_waitcnt vmcnt(0)\n" + repeated("v_mov_b32 v1, v0\n", 2 + fillers) + ".Lloop:\n" +
        repeated("v_fma_f32 v1, v1, v0, v0\n", 64) +
        "s_sub_u32 s4, s4, 1\ns_cmp_lg_u32 s4, 0\ns_cbranch_scc1 .Lloop\nds_write_b32 v0, v1\ns_endpgm\n";
    for (const char* level : {"-O2", "-O3"}) {
      const FileReport report = runTool(text, {"--mcpu=gfx942", level}).report;
      CHECK(report.loopsAfter.at(0).cycles <= report.loopsBefore.at(0).cycles);
    }
  }
}

/// Eight waves that read a tile and multiply it, with a barrier after each half.
double cyclesOfPingPong(std::string_view before, bool hasTwin = false) {
  const auto loop = [](std::string_view name) {
    return fmt::format(
        "{0}:\n{1}s_waitcnt lgkmcnt(0)\ns_barrier\n{2}s_barrier\n"
        "s_sub_u32 s8, s8, 1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 {0}\ns_endpgm\n",
        name, repeated("ds_read_b128 v[8:11], v1\n", 8),
        repeated("v_mfma_f32_16x16x16_f16 v[64:67], v[8:9], v[10:11], v[64:67]\n", 24));
  };
  const std::string text = fmt::format(
      "k:\ns_load_dword s8, s[0:1], 0\ns_waitcnt 0\nv_lshlrev_b32 v1, 4, v0\nv_readfirstlane_b32 s4, "
      "v0\n{}{}{}"
      ".rodata\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_group_segment_fixed_size "
      "65536\n"
      ".amdhsa_next_free_vgpr 128\n.amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset 128\n.end_amdhsa_kernel\n",
      before, loop(".Lloop"), hasTwin ? ".Llate:\ns_barrier\n" + loop(".Ltwin") : "");
  return runTool(text, {"--mcpu=gfx942", "-O1", "--workgroup-size=512"}).report.loopsAfter.at(0).cycles;
}

TEST_CASE("waves take turns where the wave id sends those of one SIMD different ways") {
  const double inStep = cyclesOfPingPong("");
  const auto skipping = [](std::string_view test) {
    return cyclesOfPingPong(fmt::format("{}\ns_cbranch_scc1 .Lloop\ns_barrier\n", test));
  };
  CHECK(skipping("s_cmp_lt_u32 s4, 256") < 0.85 * inStep);
  CHECK(cyclesOfPingPong("s_cmp_lt_u32 s4, 256\ns_cbranch_scc0 .Llate\n", true) < 0.85 * inStep);
  // The same shape, but odd waves share their SIMDs with odd ones, and an argument is the same for all.
  CHECK(skipping("s_bitcmp0_b32 s4, 6") == inStep);
  CHECK(skipping("s_cmp_lt_u32 s8, 256") == inStep);
}

}  // namespace
}  // namespace asmopt::test
