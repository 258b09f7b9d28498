// The files that a run reads and writes: dependency files, expected files, and what must not be overwritten.
#include <fmt/core.h>
#include <csignal>

#include "driver/sandbox.h"
#include "support/catch.h"

namespace asmopt {
namespace {

/// k.s includes `name`. Both are old, so that a touch makes them newer than any output.
void writeIncluder(Sandbox& box, const std::string& name) {
  box.write(name, kSound);
  box.write("k.s", kTarget + ".include \"" + name + "\"\n");
  box.write("name", name);
  box.run("touch -d '2 hours ago' k.s \"./$(cat name)\"", 0);
}

const std::string kTouchInclude = "touch -d tomorrow \"./$(cat name)\"";

TEST_CASE("make follows an include of any name, and survives its removal") {
  for (const char* name : {"a b", "a#$b", "a=b", "=b", "+=b", "a;b", "a|b", "a:b", "a%b", "a=b;c|d e"}) {
    INFO(name);
    Sandbox box;
    writeIncluder(box, name);
    box.write("Makefile", "o.s:\n\trocm-asm-opt k.s -MD -MP -o $@\n-include o.d\n");
    box.run("make; make -q; " + kTouchInclude, 0);
    box.run("make -q", 1);
    box.run("cp \"./$(cat name)\" k.s; rm \"./$(cat name)\"; make", 0);
  }
}

TEST_CASE_METHOD(Sandbox, "make follows an input and an output of any name") {
  for (const std::string name : {"a b", "a#$b", "a=b", "a;b", "a|b", "a:b", "a%b"}) {
    INFO(name);
    write(name + ".in", kSound);
    run(fmt::format("rocm-asm-opt '{0}.in' -o '{0}.out' -MF o.d", name), 0);
    write("Makefile", "%.out:\n\t@true\ninclude o.d\n");
    // A goal on make's command line could not hold `=`, and the default goal cannot hold `%`.
    const std::string question = name == "a%b" ? "make -q a%b.out" : "make -q";
    run(question, 0);
    run(fmt::format("touch -d tomorrow '{}.in'; {}", name, question), 1);
  }
}

TEST_CASE("ninja follows an include, and runs the step again if it cannot spell the name") {
  for (const std::string name : {"a b", "a#$b", "a=b", "a:b", "a%b", "a;b", "a|b"}) {
    INFO(name);
    Sandbox box;
    writeIncluder(box, name);
    box.write("build.ninja",
              "rule opt\n command = rocm-asm-opt $in -MD -o $out\n depfile = o.d\nbuild o.s: opt k.s\n");
    const std::string again = box.run("ninja >/dev/null; ninja", 0).out;
    if (name.find_first_of(";|") == std::string::npos) CHECK_THAT(again, hasText("no work to do"));
    CHECK_THAT(box.run(kTouchInclude + "; ninja", 0).out, hasText("rocm-asm-opt k.s"));
  }
}

TEST_CASE_METHOD(Sandbox, "-MT is written as given and -MQ is quoted") {
  write("k.s", kSound);
  CHECK(run("rocm-asm-opt k.s -o o.s -MF - -MT '$(OUT) b'", 0).out == "$(OUT) b: \\\n  k.s\n");
  CHECK(run("rocm-asm-opt k.s -o o.s -MF - -MQ '$(OUT) b'", 0).out == "$$(OUT)\\ b: \\\n  k.s\n");
  CHECK_THAT(run("rocm-asm-opt k.s -o $'a\\nb' -MF o.d", 2).err, hasText("cannot name"));
}

TEST_CASE_METHOD(Sandbox, "a file of .incbin is a dependency, is not overwritten, and counts for --expect") {
  write("k.s", kSound + ".rodata\n.incbin \"table.bin\"\n");
  write("table.bin", "one");
  CHECK(run("rocm-asm-opt k.s -o o.s -MF -", 0).out == "o.s: \\\n  k.s \\\n  table.bin\n");
  run("rocm-asm-opt k.s -o table.bin", 2);
  run("rocm-asm-opt k.s --expect want.s --update; rocm-asm-opt k.s --expect want.s", 0);
  write("table.bin", "two");
  run("rocm-asm-opt k.s --expect want.s", 1);
}

TEST_CASE_METHOD(Sandbox, "no option overwrites an included file") {
  writeIncluder(*this, "inc/plain.s");
  write("plain.s", kSound);
  write("broken.s", ".include \"inc/broken.s\"\n");
  write("inc/broken.s", ".error \"stop\"\n");
  write("fails-later.s", ".include \"k.s\"\n.error \"stop\"\n");
  run("ln -s inc/plain.s link.s; cp -r inc before", 0);
  for (const char* arguments :
       {"k.s -o inc/plain.s", "k.s -o link.s", "k.s -o o.s -MF inc/plain.s",
        "k.s -o o.s --report-file inc/plain.s", "k.s --keep-rejected inc/plain.s",
        "k.s --expect inc/plain.s --update", "plain.s k.s --output-dir inc",
        "plain.s k.s --check --report-file link.s", "plain.s --equivalent-to k.s --report-file link.s",
        "--mcpu=gfx942 broken.s --report-file inc/broken.s", "fails-later.s --report-file inc/plain.s",
        "plain.s fails-later.s --output-dir inc"}) {
    INFO(arguments);
    CHECK_THAT(run(std::string("rocm-asm-opt ") + arguments, 2).err, hasText("would be both an include of"));
    run("diff -r before inc; test ! -e o.s", 0);
  }
  run("rocm-asm-opt plain.s --equivalent-to inc/ --report-file inc/plain.s", 2);
  run("rocm-asm-opt - --report-file inc/plain.s <inc/plain.s", 2);
  run("diff -r before inc", 0);
}

TEST_CASE_METHOD(Sandbox, "nothing is written if the report or the dependency file cannot be") {
  write("k.s", kMissingWait);
  write("other.s", kSound);
  write("out/k.s", "old");
  for (const char* arguments :
       {"-o out/k.s -MD --report-file absent/r.json", "-o out/k.s -MD --report-file out",
        "-o out/k.s -MD --report-file /dev/full", "-o out/k.s -MF absent/k.d", "-o absent/k.s -MF out/k.d",
        "other.s --output-dir out --report-file absent/r.json", "--expect out/k.s --update -o absent/k.s",
        "--report-file absent/r.json"}) {
    INFO(arguments);
    const Ran ran = run(std::string("rocm-asm-opt k.s ") + arguments, 2);
    CHECK_THAT(ran.err, hasText("cannot write"));
    CHECK(ran.out.empty());
    CHECK(run("ls -A out; cat out/k.s", 0).out == "k.s\nold");
  }
  run("rocm-asm-opt k.s -o absent/k.s --report-file r.json", 2);
  CHECK_THAT(read("r.json"), hasText("bad-input"));
}

TEST_CASE_METHOD(Sandbox, "a crash leaves the earlier outputs whole, and no part of another") {
  write("a.s", kMissingWait);
  write("b.s", kTarget + ".long 0xbf810000\n");
  // Only b.s needs the decoder.
  write("decoder", "#!/bin/sh\nkill -SEGV $PPID\nsleep 1\n");
  run("chmod +x decoder; ulimit -c 0; export ASAN_OPTIONS=handle_segv=0\n"
      "rocm-asm-opt -O1 -j1 --llvm-mc=./decoder a.s b.s --output-dir out; exit $?",
      128 + SIGSEGV);
  CHECK(run("ls -A out", 0).out == "a.s\n");
  CHECK_THAT(read("out/a.s"), hasText("s_waitcnt lgkmcnt(0)"));
}

TEST_CASE_METHOD(Sandbox, "runs that update one baseline at the same time keep all entries") {
  write("gap.s", kMissingWait);
  // Each run waits on its pipe, by when it has read the baseline.
  run("for i in $(seq 8); do mkfifo k$i.s; rocm-asm-opt --check k$i.s --baseline b.json --update-baseline & "
      "done\n"
      "for i in $(seq 8); do exec {pipe}>k$i.s; cat gap.s >&$pipe; pipes+=($pipe); done\n"
      "for pipe in ${pipes[@]}; do exec {pipe}>&-; done; wait",
      0);
  CHECK(run("grep -c '\"k.\\.s\"' b.json", 0).out == "8\n");
}

struct Expected : Sandbox {
  Expected() {
    write(
        "k.s",
        kTarget +
            ".include \"m.inc\"\nstep\n.ifdef EXTRA\ns_mov_b32 s2, 0\n.endif\ns_mov_b32 s1, TILE\ns_endpgm\n"
            ".rodata\n.byte SIZE\n");
    write("m.inc",
          ".set HALF, 4\n.set SIZE, 2*HALF\n.set UNUSED, 1\n.macro step\ns_mov_b32 s0, 7 // note\n.endm\n");
    run(expect + " --update", 0);
  }
  const std::string expect = "rocm-asm-opt k.s --defsym TILE=16 --expect want.s";
};

TEST_CASE_METHOD(Expected, "--expect sees a change in an included macro or symbol") {
  CHECK_THAT(run(expect + " --expect-exact", 0).err, hasText("matches want.s\n"));
  run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx942 --defsym TILE=16 want.s", 0);
  run("sed -i 's/UNUSED, 1/UNUSED, 2/; s/note/other/' m.inc; " + expect, 0);
  CHECK_THAT(run("sed -i 's/s0, 7/s0, 8/' m.inc; " + expect, 1).out,
             hasText("\n-s_mov_b32 s0, 7\n+s_mov_b32 s0, 8\n"));
  run(expect + " --update; " + expect, 0);
  CHECK_THAT(run("sed -i 's/HALF, 4/HALF, 5/' m.inc; " + expect, 1).out, hasText("\n+.set HALF, 5\n"));
}

TEST_CASE_METHOD(Expected, "--expect sees a change by --defsym") {
  CHECK_THAT(run(expect + " --defsym TILE=32", 1).out, hasText("\n+s_mov_b32 s1, 32"));
  run(expect + " --defsym TILE=32 --expect-ignore TILE", 0);
  run(expect + " --defsym OTHER=1", 0);
  CHECK_THAT(run(expect + " --defsym EXTRA=1", 1).out, hasText("\n+s_mov_b32 s2, 0\n"));

  write("alone.s", kTarget + ".ifdef EXTRA\ns_mov_b32 s2, 0\n.endif\ns_endpgm\n");
  run("rocm-asm-opt alone.s --expect alone.want.s --update", 0);
  run("rocm-asm-opt alone.s --expect alone.want.s --defsym EXTRA=1", 1);
}

TEST_CASE_METHOD(Sandbox, "the expected file of a text that stands alone is that text") {
  write("k.s", kMissingWait);
  run("rocm-asm-opt k.s --expect want.s --update -o o.s; cmp want.s o.s", 0);
}

TEST_CASE_METHOD(Sandbox, "a signal while a write blocks leaves no half-written file") {
  write("k.s", kSound);
  // The report waits beside its place until the assembly has gone into a pipe that nobody opens.
  run(R"(mkdir out; mkfifo pipe; rocm-asm-opt k.s -o pipe --report-file out/r.json &
until test -s out/.rocm-asm-opt.*; do sleep 0.05; done
while kill $! 2>/dev/null; do sleep 0.05; done; wait $! || test $? = 143; rmdir out)",
      0);
}

}  // namespace
}  // namespace asmopt
