// What the rest of a kernel proves of its barriers and accesses.
#include <fmt/core.h>

#include "analysis/facts.h"
#include "support/catch.h"
#include "support/parse_text.h"

namespace asmopt::test {
namespace {

constexpr std::string_view kStore = "global_store_dword v0, v1, s[0:1]\n";
constexpr std::string_view kMultiply = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], a[0:3]\n";
constexpr std::string_view kByWave = "v_readfirstlane_b32 s4, v0\ns_cmp_lt_u32 s4, 64\n";
constexpr std::string_view kByArgument = "s_load_dword s4, s[0:1], 0\ns_cmp_lt_u32 s4, 64\n";

/// Whether the instruction after the label `here` has the fact, in a kernel with a descriptor.
template <typename... Parts>
bool holdsOn(std::string_view chip, Fact fact, const Parts&... parts) {
  std::string text = ".p2align 8\nk:\n";
  (text.append(parts), ...);
  text += fmt::format(
      "s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr "
      "16\n"
      ".amdhsa_next_free_sgpr 16\n{}.end_amdhsa_kernel\n",
      chip == "gfx942" ? ".amdhsa_accum_offset 12\n" : "");
  const Program program = parseText(text, chip);
  const auto here = std::ranges::find_if(program.items, [&](const Instruction& item) {
    return item.kind == ItemKind::Label && program.labels[item.target].name == ".Lhere";
  });
  REQUIRE(here != program.items.end());
  return factsOf(program, {}).at(static_cast<size_t>(here - program.items.begin()) + 1).has(fact);
}

template <typename... Parts>
bool holds(Fact fact, const Parts&... parts) {
  return holdsOn("gfx942", fact, parts...);
}

TEST_CASE("a load may sink below a barrier only if another stands between that and every store") {
  CHECK_FALSE(holds(Fact::LoadsMaySink, ".Lhere: s_barrier\n", kStore));
  CHECK(holds(Fact::LoadsMaySink, ".Lhere: s_barrier\ns_barrier\n", kStore));
  CHECK_FALSE(
      holds(Fact::LoadsMaySink, ".Lhere: s_barrier\n", kByArgument, "s_cbranch_scc1 .Lhere\n", kStore));
  CHECK_FALSE(holds(Fact::LoadsMaySink, ".Lhere: s_barrier\ns_sendmsg sendmsg(MSG_INTERRUPT)\n"));
}

TEST_CASE("a load may rise above a barrier only if that passes on no store and no acquire") {
  CHECK(holds(Fact::LoadsMayRise, ".Lhere: s_barrier\n", kStore));
  CHECK_FALSE(holds(Fact::LoadsMayRise, kStore, ".Lhere: s_barrier\n"));
  CHECK_FALSE(holds(Fact::LoadsMayRise, kStore, "s_barrier\ns_waitcnt vmcnt(0)\n.Lhere: s_barrier\n"));
  CHECK_FALSE(holds(Fact::LoadsMayRise, "buffer_inv sc1\n.Lhere: s_barrier\n"));
  CHECK_FALSE(holds(Fact::LoadsMayRise, "global_load_dword v1, v0, s[0:1] sc1\n.Lhere: s_barrier\n"));
  CHECK_FALSE(holds(Fact::LoadsMayRise, "s_load_dword s4, s[0:1], 0 glc\n.Lhere: s_barrier\n"));
}

TEST_CASE("nothing crosses the barriers of waves that may miss each other") {
  const std::string leaves = fmt::format("s_cbranch_scc1 .Lhere\n{}s_endpgm\n.Lhere: s_barrier\n", kStore);
  CHECK(holds(Fact::LoadsMayRise, kByArgument, leaves));
  CHECK_FALSE(holds(Fact::LoadsMayRise, kByWave, leaves));
  // The register is a constant on each way, but not the same one.
  CHECK_FALSE(holds(Fact::LoadsMayRise, "s_mov_b32 s5, 0\n", kByWave,
                    "s_cbranch_scc1 .Ljoin\ns_mov_b32 s5, 1\n.Ljoin: s_cmp_eq_u32 s5, 0\n", leaves));

  const std::string lags =
      fmt::format("s_cbranch_scc1 .Lhere\ns_barrier\n.Lhere: s_barrier\ns_barrier\n{}", kStore);
  CHECK(holds(Fact::LoadsMaySink, kByArgument, lags));
  CHECK_FALSE(holds(Fact::LoadsMaySink, kByWave, lags));

  // Waves that part and meet again between two barriers miss none.
  CHECK(holds(Fact::LoadsMayRise,
              "v_cmp_gt_u32 vcc, 64, v0\ns_and_saveexec_b64 s[4:5], vcc\ns_cbranch_execz .Ljoin\n",
              "ds_write_b32 v0, v0\n.Ljoin: s_or_b64 exec, exec, s[4:5]\n.Lhere: s_barrier\n", kStore));
}

TEST_CASE("a split barrier orders only what lies outside both halves") {
  const std::string store = "global_store_b32 v0, v1, s[0:1]\n";
  const std::string signal = "s_barrier_signal -1\n";
  const std::string wait = "s_barrier_wait -1\n";
  CHECK(holdsOn("gfx1250", Fact::LoadsMaySink, ".Lhere: ", signal, wait, signal, wait, store));
  CHECK_FALSE(holdsOn("gfx1250", Fact::LoadsMaySink, ".Lhere: ", signal, wait, signal, store, wait));
  CHECK_FALSE(holdsOn("gfx1250", Fact::LoadsMayRise, store, signal, ".Lhere: ", wait));
  // One wave's barrier with the cluster passes on what other workgroups have stored.
  CHECK_FALSE(holdsOn("gfx1250", Fact::LoadsMayRise, "s_barrier_wait -3\n", signal, ".Lhere: ", wait));
}

TEST_CASE("a load of any width or name may be a flag, unless it only feeds matrix instructions") {
  const std::string write = "ds_write_b128 v0, v[8:11]\n";
  const std::string decides = "v_cmp_eq_u32 vcc, 0, v4\ns_cbranch_vccnz .Lhere\n";
  for (const char* read : {"ds_read_b128 v[4:7], v1\n", "ds_read2_b64 v[4:7], v1 offset1:4\n",
                           "ds_read_b64 v[4:5], v1 // asm-opt: lds=flag\n"}) {
    INFO(read);
    CHECK(holds(Fact::OnlyData, write, ".Lhere: ", read, kMultiply));
    CHECK_FALSE(holds(Fact::OnlyData, write, ".Lhere: ", read, kMultiply, decides));
    CHECK_FALSE(
        holds(Fact::OnlyData, write, ".Lhere: ", read, kMultiply, "global_store_dword v0, v4, s[0:1]\n"));
    CHECK_FALSE(holds(Fact::OnlyData, write, ".Lhere: ", read, kMultiply, "ds_read_b32 v2, v4\n"));
    // So may its partner, unless a barrier lies between them.
    CHECK_FALSE(holds(Fact::OnlyData, ".Lhere: ", write, read, "global_store_dword v0, v4, s[0:1]\n"));
    CHECK(
        holds(Fact::OnlyData, ".Lhere: ", write, "s_barrier\n", read, "global_store_dword v0, v4, s[0:1]\n"));
  }
}

TEST_CASE("a flag is followed through LDS") {
  const std::string staged =
      ".Lhere: global_load_dwordx4 v[8:11], v0, s[0:1]\nds_write_b128 v0, v[8:11]\n"
      "ds_read_b128 v[4:7], v1\n";
  CHECK(holds(Fact::OnlyData, staged, kMultiply, kStore));
  CHECK_FALSE(holds(Fact::OnlyData, staged, kMultiply, "v_cmpx_eq_u32 vcc, 0, v4\n", kStore));

  // What LDS holds outlasts a change of `exec`.
  const std::string readsAgain =
      "s_or_b64 exec, exec, s[4:5]\nds_read_b32 v2, v1\nv_cmpx_eq_u32 vcc, 0, v2\n";
  CHECK_FALSE(holds(Fact::OnlyData, staged, kMultiply, readsAgain, kStore));
}

}  // namespace
}  // namespace asmopt::test
