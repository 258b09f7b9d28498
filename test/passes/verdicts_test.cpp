// Which findings are errors, and what they name.
#include <fmt/core.h>

#include "passes/run_tool.h"
#include "support/catch.h"

namespace asmopt::test {
namespace {

std::vector<Finding> findingsOf(const std::string& code, const std::string& chip = "gfx942",
                                std::vector<std::string> options = {}) {
  options.insert(options.end(), {"--check", "--memory-waits=keep", "--mcpu=" + chip});
  return runTool(code + "s_endpgm\n", options).report.findings;
}

/// The findings as `error wait-vm; warning wait-lds`.
std::string verdict(const std::string& code, const std::string& chip = "gfx942",
                    std::vector<std::string> options = {}) {
  std::string text;
  for (const Finding& finding : findingsOf(code, chip, std::move(options)))
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ",
                        finding.severity == Severity::Error ? "error" : "warning", finding.rule);
  return text;
}

std::string withRept(std::string_view code, int times) {
  return fmt::format(".rept {}\n{}.endr\n", times, code);
}

/// Code that runs if a scalar register, a new one each time, is not zero.
std::string guarded(int condition, std::string_view code) {
  return fmt::format("s_cmp_eq_u32 s{}, 0\ns_cbranch_scc1 1f\n{}1:\n", condition, code);
}

const std::string kLoad = "global_load_dword v4, v0, s[0:1]\n";
const std::string kUse = "v_mov_b32 v5, v4\n";
const std::string kWait = "s_waitcnt vmcnt(0)\n";
const std::string kExpert = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2\n";
const std::string kWmmaLine = "v_wmma_f32_16x16x32_f16 v[32:39], v[8:15], v[16:23], v[32:39]\n";

TEST_CASE("a wait that every path lacks is an error, however many branches come first") {
  const std::string idle = "s_add_u32 s2, s2, 1\ns_cbranch_scc1 1f\ns_mov_b32 s3, 0\n1:\n";
  CHECK(verdict(kLoad + withRept(idle, 500) + kUse) == "error wait-vm");
  const std::string tooLoose = "global_store_dword v0, v1, s[0:1]\ns_waitcnt vmcnt(9)\n";
  CHECK(verdict(kLoad + guarded(4, tooLoose) + guarded(5, tooLoose) + guarded(6, tooLoose) + kUse) ==
        "error wait-vm");
  CHECK(verdict(kLoad + guarded(4, "s_endpgm\n") + guarded(5, "s_endpgm\n") + guarded(6, kUse)) ==
        "error wait-vm");
  CHECK(verdict(guarded(4, kLoad) + withRept(idle, 3) + kUse) == "error wait-vm");
  const std::string eitherArm = "s_cbranch_scc1 2f\n" + kLoad + "s_branch 3f\n2:\n" + kLoad + "3:\n";
  CHECK(verdict(eitherArm + guarded(4, "s_endpgm\n") + guarded(5, "s_endpgm\n") + kUse) == "error wait-vm");
}

TEST_CASE("a hazard between different halves of a register is a warning") {
  const std::string root = "v_sqrt_f16 v0.h, v1.l\n";
  CHECK(verdict(root + "v_add_f16 v2.l, v0.h, v3.l\n", "gfx1250") == "error TR-USE");
  CHECK(verdict(root + "v_add_f32 v2, v0, v3\n", "gfx1250") == "error TR-USE");
  CHECK(verdict(root + "v_add_f16 v0.l, v0.l, v3.l\n", "gfx1250") == "warning TR-USE");
}

TEST_CASE("a wait that a loop lacks from one trip to the next is an error") {
  const std::string leave = "s_sub_u32 s2, s2, 1\ns_cbranch_scc1 .Lend\n";
  CHECK(verdict(guarded(4, "s_endpgm\n") + ".Lloop:\n" + leave + kUse + leave + kLoad + leave +
                guarded(5, "s_mov_b32 s3, 0\n") + leave + "s_branch .Lloop\n.Lend:\n" + kWait) ==
        "error wait-vm");
}

TEST_CASE("a wait that is missing only if two branches go one way is a warning") {
  CHECK(verdict(kLoad + guarded(4, kWait) + kUse) == "error wait-vm");
  CHECK(verdict(kLoad + guarded(4, kWait) + guarded(5, kWait) + kUse) == "warning wait-vm");
  CHECK(verdict(guarded(4, kLoad) + guarded(5, kUse)) == "warning wait-vm");
  // A doubtful use does not hide a certain one.
  CHECK(verdict(guarded(4, kLoad) + guarded(5, kUse) + kUse) == "warning wait-vm; error wait-vm");
}

TEST_CASE("only the agreed part of a rule is an error") {
  const std::string compare = "v_cmp_lt_u32 s[4:5], v1, v2\n";
  CHECK(verdict(compare + "v_mov_b32 v3, s4\n") == "error sgpr-valu");
  CHECK(verdict(compare + "v_cndmask_b32 v3, v4, v5, s[4:5]\n") == "warning sgpr-valu");
  CHECK(verdict(compare + "s_mov_b32 s4, 0\nv_mov_b32 v3, s4\n") == "warning sgpr-valu");
  CHECK(verdict(compare + "s_mov_b32 s5, 0\nv_mov_b32 v3, s4\n") == "error sgpr-valu");
  const std::string mask = "v_cmpx_eq_u32 vcc, v1, v2\n";
  CHECK(verdict(mask + "s_mov_b64 exec, -1\nv_readfirstlane_b32 s4, v6\n") == "warning exec-lane");
  CHECK(verdict(mask + "s_mov_b32 exec_lo, -1\nv_readfirstlane_b32 s4, v6\n") == "error exec-lane");
  CHECK(verdict("s_mov_b32 m0, s2\nglobal_load_lds_dword v1, s[4:5]\n") == "error m0-dma");
  CHECK(verdict("s_mov_b32 m0, s2\nbuffer_load_dword v1, s[4:7], 0 offen lds\n") == "warning m0-dma");
  CHECK(verdict("v_mov_b32_sdwa v4, v1 dst_sel:WORD_1\n" + kUse) == "error dstsel-fwd");
  CHECK(verdict("v_mov_b32_sdwa v4, v1 dst_sel:WORD_0\n" + kUse) == "warning dstsel-fwd");
  CHECK(verdict(kUse + "v_add_f32_dpp v1, v5, v2 row_shr:1\n") == "error dpp-vgpr");
  CHECK(verdict(kUse + "v_add_f32_dpp v1, v2, v5 row_shr:1\n") == "warning dpp-vgpr");
  CHECK(verdict(withRept("buffer_load_short_d16_hi v4, v0, s[0:3], 0 offen\n", 1) +
                "buffer_load_short_d16 v6, v0, s[0:3], 0 offen\n")
            .empty());
}

TEST_CASE("in expert mode a gap is a warning where generators rely on the distance") {
  const std::string address = kExpert + "v_mov_b32 v0, 0\n";
  const std::string read = "ds_load_b32 v4, v0\n";
  CHECK(verdict(address + withRept(kWmmaLine, 12) + read, "gfx1250") == "error EX-VA-RAW");
  CHECK(verdict(address + withRept(kWmmaLine, 13) + read, "gfx1250") == "warning EX-VA-RAW");
  CHECK(verdict(address + withRept("v_mov_b32 v1, 0\n", 15) + read, "gfx1250") == "warning EX-VA-RAW");
  CHECK(verdict(kExpert + kUse + read, "gfx1250") == "error GAP-VAWAR");
  CHECK(verdict(kExpert + kUse + kWmmaLine + read, "gfx1250", {"--rules=agreed"}) == "warning GAP-VAWAR");
  CHECK(verdict(kExpert + "global_load_async_to_lds_b32 v1, v2, s[0:1]\nv_mov_b32 v2, 0\n", "gfx1250") ==
        "error GAP-DMA");
}

TEST_CASE("what clang emits around calls and GWS has no error") {
  const std::string function = ".type f,@function\nf:\ns_waitcnt 0\nglobal_store_dword v[0:1], v2, off\n";
  CHECK(verdict(function + "s_setpc_b64 s[30:31]\n") == "error wait-call");
  CHECK(verdict(function + "s_setpc_b64 s[0:1]\n") == "warning wait-call");
  CHECK(verdict(
            function +
            "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, g@gotpcrel32@lo+4\ns_addc_u32 s1, s1, g@gotpcrel32@hi+12\n"
            "s_load_dwordx2 s[2:3], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_setpc_b64 s[2:3]\n")
            .empty());
  CHECK(verdict("ds_gws_barrier v0 gds\ns_waitcnt 0\n").empty());
}

TEST_CASE("the user can set the level of a rule") {
  const std::string code = kLoad + kUse + "v_pk_add_f16 v6, v1, v2\nv_mov_b32 v3, v6\n";
  CHECK(verdict(code) == "error wait-vm; warning pk-fwd");
  CHECK(verdict(code, "gfx942", {"--disable-rule=wait-*"}) == "warning pk-fwd");
  CHECK(verdict(code, "gfx942", {"--warn-rule=wait-vm", "--error-rule=pk-fwd", "--rules=agreed"}) ==
        "warning wait-vm; error pk-fwd");
  CHECK(verdict(guarded(4, kLoad) + guarded(5, kUse), "gfx942", {"--error-rule=wait-vm"}) == "error wait-vm");
}

TEST_CASE("a finding names the registers that overlap, and the distance") {
  const std::vector<Finding> findings =
      findingsOf("ds_read_b128 v[4:7], v0\ns_mov_b32 s0, 0\n" + guarded(4, "") + "v_mov_b32 v9, v6\n");
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].message == "v_mov_b32 reads v6 while ds_read_b128 at line 1 may still write it");
  CHECK(findings[0].distance == 3);
}

}  // namespace
}  // namespace asmopt::test
