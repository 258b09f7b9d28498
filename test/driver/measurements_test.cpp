// --profile on files in the formats of rocprofv3, and --measure with stand-ins for a benchmark.
#include <fmt/core.h>

#include "driver/commands/measure/printed_time.h"
#include "driver/sandbox.h"
#include "support/catch.h"

namespace asmopt {
namespace {

const std::string kKernel = kTarget + R"(.type k,@function
k:
  s_cbranch_scc0 loop
  s_mov_b32 s1, 0
  s_mov_b32 s2, 0x12345
loop:
  global_load_dword v1, v0, s[4:5]
  s_waitcnt vmcnt(0)
  v_add_f32 v2, v2, v1
  s_cbranch_vccnz loop
  s_endpgm
)";

/// Ten trips, in each of which the wait stalls for 1496 cycles. One instruction never ran and is left out.
const std::string kCsv = R"csv(CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source
3,4096,"; k",0,0,0,0,"k(float*, int)"
3,4096,"s_cbranch_scc0 3",1,4,0,0,""
3,4100,"s_mov_b32 s1, 0",0,0,0,0,""
3,4112,"global_load_dword v1, v0, s[4:5]",10,40,0,160,"k.hip:3"
3,4120,"s_waitcnt vmcnt(0)",10,15000,15000,0,""
3,4124,"v_add_f32_e32 v2, v2, v1",10,40,0,0,""
3,4128,"s_cbranch_vccnz 65531",10,40,0,0,""
)csv";

const std::string kCodeJson = R"json({"version": "3.0.0", "header": "ISA, _, LineNumber", "code": [
["; k", 0, 0, "k", 3, 4096, 0, 0, 0, 0], ["s_cbranch_scc0 3", 0, 1, "", 3, 4096, 1, 4, 0, 0],
["global_load_dword v1, v0, s[4:5]", 0, 2, "", 3, 4112, 10, 40, 0, 160],
["s_waitcnt vmcnt(0)", 0, 3, "", 3, 4120, 10, 15000, 15000, 0],
["v_add_f32_e32 v2, v2, v1", 0, 4, "", 3, 4124, 10, 40, 0, 0],
["s_cbranch_vccnz 65531", 0, 5, "", 3, 4128, 10, 40, 0, 0]]})json";

TEST_CASE_METHOD(Sandbox, "a profile puts measured stalls on the source lines, and sets the latency") {
  write("k.s", kKernel);
  write("p", GENERATE(kCsv, kCodeJson));
  const std::string report = run("rocm-asm-opt k.s --profile p -o out.s --report=text", 0).out;
  CHECK_THAT(report, hasText("a wave took 1528 cycles"));
  CHECK_THAT(report, hasText("9      1496      1496  s_waitcnt vmcnt(0)"));
  CHECK_THAT(run("rocm-asm-opt k.s --profile p -o out.s", 0).err, hasText("vmem-latency 1500"));
  CHECK_THAT(run("rocm-asm-opt --check k.s --profile p --report=json", 0).out,
             hasText("\"wave_cycles\": 1528"));
  CHECK_THAT(run("rocm-asm-opt --check k.s --profile p --report=html", 0).out, hasText("<td>1496<td>1496"));
}

TEST_CASE_METHOD(Sandbox, "a profile is read with a quoted header and Windows line ends") {
  write("k.s", kKernel);
  write("p", kCsv);
  run(R"(sed '1s/[A-Za-z][A-Za-z]*/"&"/g; 1s/CodeObj/Codeobj/; s/$/\r/' p >q)", 0);
  CHECK_THAT(run("rocm-asm-opt k.s --profile q -o out.s", 0).err, hasText("vmem-latency 1500"));
}

TEST_CASE_METHOD(Sandbox, "a profile is read as a spreadsheet saves it") {
  write("k.s", kKernel);
  write("p", kCsv);
  run(fmt::format("python3 -c 'import csv, sys; csv.writer(sys.stdout, "
                  "delimiter=\"{}\").writerows(csv.reader(sys.stdin))' <p >q",
                  GENERATE(";", "\\t", ",")),
      0);
  CHECK_THAT(run("rocm-asm-opt k.s --profile q -o out.s", 0).err, hasText("vmem-latency 1500"));
}

TEST_CASE_METHOD(Sandbox, "a profile may have empty rows, and spaces around its values") {
  write("k.s", kKernel);
  write("p", kCsv + ",,,,,,,\n  \n");
  run(R"(sed '1s/,/ , /g; s/,10,/, 10 ,/' p | tr '\n' '\r' >q)", 0);
  CHECK_THAT(run("rocm-asm-opt k.s --profile q -o out.s", 0).err, hasText("vmem-latency 1500"));
}

TEST_CASE_METHOD(Sandbox, "a profile of other code, or a broken one, is refused") {
  write("k.s", kKernel);
  write("p", kCsv);
  const auto [edit, message] = GENERATE(table<std::string, std::string>({
      {"s/v_add_f32/v_mul_f32/", "k.s:10"},
      {"s/v_add_f32/v_mul_f32/", "(q:7) stands in place of"},
      {"s/4120/4116/; s/4112/4108/", "is not at the offset of"},
      {"s/15000/many/", "q:6"},
      {"s/,10,/,0,/; s/,1,4/,0,4/", "every hit count is 0"},
      {"1d", "there is no column"},
      {"2,$d", "no rows"},
      {R"(1s/.*/{"code": [[1]]}/; 2,$d)", "row 1 of 'code'"},
  }));
  CHECK_THAT(run(fmt::format("sed '{}' p >q; rocm-asm-opt k.s --profile q -o out.s", edit), 2).err,
             hasText(message));
  CHECK_FALSE(has("out.s"));
}

TEST_CASE_METHOD(Sandbox, "--measure keeps the candidate with the shortest median") {
  write("k.s", kLoop);
  // The default is fastest once, by luck.
  write("bench", R"(echo "$1" >>runs
case "$1" in
  */input.s) echo "fp16 took 2.5ms on gfx942" ;;
  *) if test -e lucky; then echo 3; else touch lucky; echo 1; fi ;;
esac)");
  CHECK_THAT(run("rocm-asm-opt k.s -o out.s --measure='sh bench' --measure-runs=3", 0).err,
             hasText("kept 'input'"));
  CHECK(read("out.s") == kLoop);
  run("test $(grep -c input.s runs) = 3 && test ! -e $(dirname $(head -1 runs))", 0);
}

TEST_CASE_METHOD(Sandbox, "a command that fails, hangs or prints no time drops that candidate only") {
  write("k.s", kLoop);
  const auto [fault, message] =
      GENERATE(table<std::string, std::string>({{"echo broken >&2; exit 7", "status 7: broken"},
                                                {"sleep 30", "did not end within 1 s"},
                                                {"echo done", "printed no time"}}));
  write("bench", fmt::format("case \"$1\" in */input.s) {} ;; *) echo 5 ;; esac\n", fault));
  const std::string said = run("rocm-asm-opt k.s -o out.s --measure='sh bench' --measure-timeout=1", 0).err;
  CHECK_THAT(said, hasText(message));
  CHECK_THAT(said, hasText("kept 'default'"));
  run("rocm-asm-opt k.s | cmp - out.s", 0);
}

TEST_CASE_METHOD(Sandbox, "an input that lacks a wait is timed but cannot win") {
  write("k.s", kMissingWait);
  write("bench", "if grep -q s_waitcnt \"$1\"; then echo 9; else echo 1; fi\n");
  CHECK_THAT(run("rocm-asm-opt k.s -o out.s --measure='sh bench'", 0).err, hasText("only for comparison"));
  CHECK_THAT(read("out.s"), hasText("s_waitcnt"));
}

TEST_CASE_METHOD(Sandbox, "--measure writes nothing without a time, and never comes from a config file") {
  write("k.s", kLoop);
  CHECK_THAT(run("rocm-asm-opt k.s -o out.s --measure=false", 2).err, hasText("a time for no candidate"));
  write("c.json", R"({"version": 1, "options": {"measure": "touch ran"}})");
  CHECK_THAT(run("rocm-asm-opt k.s -o out.s --config c.json", 2).err, hasText("command line only"));
  run("rocm-asm-opt --check k.s --measure='touch ran'", 2);
  CHECK_FALSE(has("ran"));
  CHECK_FALSE(has("out.s"));
}

TEST_CASE("the time is told from the numbers around it") {
  const auto [output, time] = GENERATE(table<std::string, double>({
      {"0.5 ms, 400 TFlops", 0.5},
      {"Perf: 0.5 ms, 400 TFlops, 800 GB/s, Gemm<256, 128>", 0.5},
      {"500us\nchecksum 1234", 0.5},
      {"took 500 µs for 20 steps", 0.5},
      {"5e-4 seconds", 0.5},
      {"TFLOPS=400 time_us=500", 0.5},
      {"Elapsed (ms): 0.5\nbandwidth: 800", 0.5},
      {"set-up took 3 s\n400 TFlops\n17\n", 17},
      {"fp16 on gfx942 takes 17", 17},
  }));
  INFO(output);
  CHECK_THAT(readPrintedTime(output).time.value_or(0), Catch::Matchers::WithinRel(time));
}

TEST_CASE("a rate is never taken for a time") {
  for (const char* output : {"400 TFlops", "GFLOP/s: 400", "800 GB/s", "us,Gflops\n500,400", "throughput 9"})
    CHECK_THAT(readPrintedTime(output).trouble, hasText("printed a rate"));
}

TEST_CASE_METHOD(Sandbox, "a signal while measuring ends the command and leaves no temporary file") {
  write("k.s", kLoop);
  write("bench", "echo >started; exec sleep 60\n");
  run("mkdir scratch; mkfifo started; TMPDIR=$PWD/scratch rocm-asm-opt k.s -o out.s --measure='sh bench' &\n"
      "read <started; kill $!; wait $! || test $? = 143; rmdir scratch",
      0);
  CHECK_FALSE(has("out.s"));
}

}  // namespace
}  // namespace asmopt
