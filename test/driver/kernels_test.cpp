// Files of several kernels, which are worked on apart and in parallel.
#include <fmt/core.h>

#include "driver/sandbox.h"
#include "support/catch.h"

namespace asmopt {
namespace {

/// Its loop lacks waits, and gains by pipelining.
std::string kernelNamed(std::string_view name, int reads) {
  std::string loop;
  for (int read = 0; read < reads; ++read)
    loop += fmt::format(
        "ds_read_b64 v[2:3], v0 offset:{}\nv_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[2:3], a[0:15]\n",
        512 * read);
  return fmt::format(R"(.text
.p2align 8
.type {0},@function
{0}:
s_load_dwordx4 s[4:7], s[0:1], 0
.L{0}:
{1}s_sub_u32 s6, s6, 1
s_cmp_lg_u32 s6, 0
s_cbranch_scc1 .L{0}
global_store_dwordx4 v0, a[0:3], s[4:5]
s_endpgm
.rodata
.amdhsa_kernel {0}
.amdhsa_next_free_vgpr 28
.amdhsa_next_free_sgpr 8
.amdhsa_accum_offset 12
.amdhsa_group_segment_fixed_size 65536
.end_amdhsa_kernel
)",
                     name, loop);
}

class ManyKernels : public Sandbox {
 protected:
  ManyKernels() {
    std::string text = kTarget;
    for (int index = 0; index < 6; ++index) text += kernelNamed(fmt::format("k{}", index), 2 + index % 3);
    write("many.s", text);
  }
};

TEST_CASE_METHOD(ManyKernels, "any number of threads gives the same bytes, findings and report") {
  for (const char* level : {"--check", "-O1", "-O2", "-O3 --search-budget=100"}) {
    const int status = level == std::string_view("--check") ? 1 : 0;
    const auto runWith = [&](int jobs) {
      const Ran ran =
          run(fmt::format("rocm-asm-opt many.s {} -j{} --remarks --report-file r.json", level, jobs), status);
      return ran.out + ran.err + read("r.json");
    };
    INFO(level);
    const std::string serial = runWith(1);
    CHECK_THAT(serial, hasText("k5"));
    CHECK(runWith(2) == serial);
    CHECK(runWith(7) == serial);
  }
}

TEST_CASE_METHOD(ManyKernels, "each kernel is rewritten, and the labels that they gain do not collide") {
  run("rocm-asm-opt many.s -O3 --search-budget=100 -o out.s", 0);
  CHECK(run("grep -c '^[.]L.*epilogue.*:\\|^[.]L.*kernel.*:' out.s", 0).out != "0\n");
  run("rocm-asm-opt out.s --check && rocm-asm-opt out.s -O0 -o out.o", 0);
  run("rocm-asm-opt out.s --equivalent-to many.s", 0);
}

TEST_CASE_METHOD(ManyKernels, "a renamed kernel is followed through its calls and long branches") {
  write("old.s", kTarget + R"(k:
v_add_u32 v5, 7, v0
s_call_b64 s[8:9], square
s_getpc_b64 s[10:11]
.Lhere:
s_add_u32 s10, s10, (.Lfar-.Lhere)&4294967295
s_addc_u32 s11, s11, (.Lfar-.Lhere)>>32
s_setpc_b64 s[10:11]
square:
v_mul_lo_u32 v2, v5, v5
s_setpc_b64 s[8:9]
.Lfar:
global_store_dword v0, v2, s[6:7]
s_endpgm
)");
  run("sed s/v5/v3/g old.s >new.s && rocm-asm-opt new.s --equivalent-to old.s", 0);
  const Ran half =
      run("sed 's/v_add_u32 v5/v_add_u32 v3/' old.s >new.s; rocm-asm-opt new.s --equivalent-to old.s", 1);
  CHECK_THAT(half.out, hasText("[same-values]"));
}

TEST_CASE_METHOD(ManyKernels, "code that only an unknown jump may lead to is compared too") {
  write("old.s", kTarget +
                     "k:\ns_setpc_b64 s[2:3]\n.Lmaybe:\nv_add_u32 v2, 1, v2\nglobal_store_dword v0, v2, "
                     "s[6:7]\ns_endpgm\n");
  run("sed 's/v2, 1/v2, 2/' old.s >new.s; rocm-asm-opt new.s --equivalent-to old.s", 1);
  run("sed 's/v2, 1/v3, 1/; s/v0, v2/v0, v3/' old.s >new.s; rocm-asm-opt new.s --equivalent-to old.s", 0);
}

TEST_CASE_METHOD(ManyKernels, "a whole exec has one name in every stretch, and is not all ones") {
  const std::string head = kTarget + ".p2align 8\n.type k,@function\nk:\n";
  const std::string test = "s_add_u32 s12, s12, 1\ns_cmp_lt_u32 s12, s7\n";
  const std::string tail =
      "s_endpgm\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16\n"
      ".amdhsa_accum_offset 8\n.end_amdhsa_kernel\n";
  const std::string store = "global_store_dword v0, v0, s[4:5]\n";
  write("old.s", head + ".L:\n" + store + test + "s_cbranch_scc1 .L\n" + tail);
  write("late.s",
        head + test + "s_cbranch_scc0 .E\n.L:\n" + store + test + "s_cbranch_scc1 .L\n.E:\n" + store + tail);
  write("wide.s", head + "s_mov_b64 exec, -1\n.L:\n" + store + test + "s_cbranch_scc1 .L\n" + tail);
  run("rocm-asm-opt late.s --equivalent-to old.s", 0);
  run("rocm-asm-opt wide.s --equivalent-to old.s", 1);
}

}  // namespace
}  // namespace asmopt
