// The examples, the installed package and the manual stay true.
#include "driver/sandbox.h"
#include "support/catch.h"

namespace asmopt {
namespace {

struct Examples : Sandbox {
  Examples() { run("cp -r \"$SOURCE/examples\" .; rm -rf examples/*/build", 0); }

  void requireKernel(const std::string& codeObject, const std::string& name) {
    CHECK_THAT(run("llvm-readelf-22 --file-header --dyn-syms " + codeObject, 0).out,
               hasText("DYN") && hasText("EM_AMDGPU") && hasText(name + ".kd"));
    CHECK_THAT(run("llvm-objdump-22 -d " + codeObject, 0).out, hasText("s_waitcnt"));
  }
};

TEST_CASE_METHOD(Examples, "the kernels give their expected output (scripts/refresh rewrites it)") {
  run("rocm-asm-opt examples/*.s --expect examples/expected --expect-exact", 0);
  run("rocm-asm-opt --check --werror examples/expected/*.s", 0);
  run("for file in examples/expected/*.s; do\n"
      "  llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=$(grep -om1 'gfx[0-9a]*' $file | head -1) -filetype=obj "
      "$file -o o\n"
      "done",
      0);
}

TEST_CASE_METHOD(Sandbox, "the generated pages are current (scripts/refresh rewrites them)") {
  run("rocm-asm-opt --manual=options | diff \"$SOURCE/docs/options.md\" -", 0);
  run("rocm-asm-opt --manual=rules | diff \"$SOURCE/docs/rules.md\" -", 0);
  run("rocm-asm-opt --manual=man | diff \"$SOURCE/docs/rocm-asm-opt.1\" -", 0);
}

TEST_CASE_METHOD(Examples, "the Makefile links a code object, and again when an include changes") {
  run("make -C examples/make; make -C examples/make -q", 0);
  requireKernel("examples/make/build/kernels.co", "saxpy");
  CHECK_THAT(run("make -C examples/make -W saxpy.inc", 0).out,
             hasText("rocm-asm-opt -O2") && hasText("-shared"));
}

TEST_CASE_METHOD(Examples, "the installed CMake package builds a code object") {
  run("cmake --install \"$BUILD\" --prefix \"$PWD/prefix\"; test -s prefix/share/man/man1/rocm-asm-opt.1", 0);
  run("prefix/bin/rocm-asm-opt-launch --help", 0);
  run("cmake -S prefix/share/doc/rocm-asm-opt/examples/cmake -B out -DCMAKE_PREFIX_PATH=\"$PWD/prefix\"", 0);
  run("cmake --build out", 0);
  requireKernel("out/kernels.co", "saxpy");
  CHECK_THAT(read("out/optimized/saxpy.s.d"), hasText("saxpy.inc"));
}

TEST_CASE_METHOD(Sandbox, "rocm_asm_opt() takes a generated source, and follows its includes") {
  write("project/body.inc", kMissingWait);
  write("project/template.s", kTarget + ".include \"body.inc\"\n");
  write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES NONE)
find_package(rocm-asm-opt REQUIRED)
add_custom_command(OUTPUT made.s COMMAND cp ${PROJECT_SOURCE_DIR}/template.s made.s)
configure_file(template.s configured.s)
rocm_asm_opt(optimized SOURCES made.s configured.s template.s INCLUDE_DIRS .)
add_custom_target(kernels ALL DEPENDS ${optimized})
)");
  run("cmake --install \"$BUILD\" --prefix \"$PWD/prefix\"", 0);
  for (const std::string generator : {"Ninja", "Unix Makefiles"}) {
    INFO(generator);
    const std::string folder = "'out " + generator + "=1'";
    run("touch -d yesterday project/body.inc; cmake -S project -B " + folder + " -G '" + generator +
            "' -DCMAKE_PREFIX_PATH=\"$PWD/prefix\"; cmake --build " + folder,
        0);
    CHECK(run("grep -l s_waitcnt " + folder + "/optimized/*.s | wc -l", 0).out == "3\n");
    CHECK_THAT(run("cmake --build " + folder, 0).out, !hasText("Optimizing"));
    CHECK_THAT(run("touch -d tomorrow project/body.inc; cmake --build " + folder, 0).out,
               hasText("Optimizing made.s"));
  }
}

TEST_CASE_METHOD(Examples, "a HIP kernel makes the round trip") {
  CHECK_THAT(run("examples/hip/round-trip.sh examples/launcher/gemm.hip out", 0).err,
             hasText(" moved") && hasText("hot loop estimate"));
  requireKernel("out/gemm.co", "gemm");
}

TEST_CASE_METHOD(Examples, "the CI script fails on a changed schedule until it is accepted") {
  const std::string check = "examples/ci/check-kernels.sh examples/make";
  run(check + " --update; " + check + "; test -s rocm-asm-opt.sarif", 0);
  run("sed -i 's/lgkmcnt(0)/vmcnt(0) lgkmcnt(0)/' examples/make/expected/saxpy.s", 0);
  CHECK_THAT(run(check, 1).out, hasText("@@ "));
  run(check + " --update; " + check, 0);
}

TEST_CASE_METHOD(Sandbox,
                 "the manual's commands work, and print its samples (scripts/refresh rewrites them)") {
  run("\"$SOURCE/scripts/samples.py\" --check --build \"$BUILD\"", 0);
}

TEST_CASE_METHOD(Sandbox, "a stale sample or a broken command in a page is noticed") {
  const std::string samples = "\"$SOURCE/scripts/samples.py\" --build \"$BUILD\" page.md";
  write("page.md", "```sh\nword=new\n```\n```console\n$ echo $word\nold\n```\n");
  CHECK_THAT(run(samples + " --check", 1).out, hasText("-old\n+new\n"));
  run(samples + "; " + samples + " --check", 0);
  for (const char* page :
       {"```sh\nfalse\n```\n", "```console\n$ rocm-asm-opt --no-such-option | cat\n```\n"}) {
    write("page.md", page);
    run(samples, 2);
    CHECK(read("page.md") == page);
  }
}

}  // namespace
}  // namespace asmopt
