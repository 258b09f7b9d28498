#include "test/parsers/support.h"
#include "test/parsers/text_properties.h"

using namespace asmopt;
using namespace asmopt::test;

namespace {

struct Case {
  std::string name;
  std::string text;
};

std::vector<Case> casesIn(std::string_view file) {
  const std::string text = fileText(testData(file));
  std::vector<Case> cases;
  for (size_t at = text.find("\n=== "); at != std::string::npos;) {
    const size_t body = text.find('\n', at + 1) + 1;
    const size_t next = text.find("\n=== ", body - 1);
    cases.push_back({text.substr(at + 5, body - at - 6),
                     text.substr(body, next == std::string::npos ? next : next + 1 - body)});
    at = next;
  }
  REQUIRE(!cases.empty());
  return cases;
}

Program instructionsOf(const std::string& text) {
  Program program = parseText(text, "gfx950");
  std::erase_if(program.items, [](const Instruction& item) { return !item.isInstruction(); });
  return program;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace

TEST_CASE("the language has LLVM's meaning") {
  for (const auto& [name, text] : casesIn("parser/language.txt")) {
    INFO(name);
    const std::string source = text.substr(0, text.find("---\n"));
    const std::string plain = text.substr(source.size() + 4);
    CHECK(firstDifference(instructionsOf(source), instructionsOf(plain)).empty());
    checkNone(brokenProperty(source));
    if (!haveLlvm()) continue;
    const auto expected = assembled(plain, "gfx950");
    REQUIRE(expected);
    CHECK(assembled(source, "gfx950") == expected);
    CHECK(assembled(printAssembly(parseText(source, "gfx950"), {.expand = true}), "gfx950") == expected);
  }
}

TEST_CASE("line endings, a byte-order mark and a missing final newline change nothing") {
  for (const auto& [name, text] : casesIn("parser/language.txt")) {
    const std::string clean = "// größer\n" + text.substr(0, text.find("---\n"));
    for (const std::string& variant :
         {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean,
          replaced(clean, "\n", " \t\n"), clean.substr(0, clean.size() - 1)}) {
      INFO(variant);
      checkNone(firstDifference(parseText(clean, "gfx950"), parseText(variant, "gfx950")));
      checkNone(brokenProperty(variant));
    }
  }
}

TEST_CASE("the fuzzer's seeds and finds hold") {
  for (const std::string& path : filesIn(testData("parser/fuzz"))) {
    INFO(path);
    checkNone(brokenProperty(fileText(path)));
  }
}

TEST_CASE("a lone carriage return ends a line and its comment") {
  CHECK(parseText("s_nop 0 // a\rs_nop 1\r\r\ns_nop 2\n").items.size() == 3);
}

TEST_CASE("a file with no code needs no chip") {
  for (const std::string text : {"", "\n", "// nothing\n", ".set a, 1\n.data\n.long 5"})
    CHECK(printText(parseProgram(text, "test.s", {})) == text);
}

TEST_CASE("the chip comes from the file or the options") {
  const auto targetOf = [](const std::string& text, const ParseOptions& options = {}) {
    return parseProgram(text, "test.s", options).target;
  };
  const auto stating = [](const std::string& id) {
    return ".amdgcn_target \"amdgcn-amd-amdhsa--" + id + "\"\n";
  };
  CHECK(targetOf(stating("gfx90a:xnack-")) == Target{Chip::Gfx90a, Xnack::Off});
  CHECK(targetOf(stating("gfx941")).chip == Chip::Gfx942);
  CHECK(targetOf("s_nop 0\n" + stating("gfx908")).chip == Chip::Gfx908);
  CHECK(targetOf(stating("gfx950"), {.xnack = Xnack::On}) == Target{Chip::Gfx950, Xnack::On});
  CHECK(
      targetOf("s_nop 0\n.amdgpu_metadata\namdhsa.target: amdgcn-amd-amdhsa--gfx906\n.end_amdgpu_metadata\n")
          .chip == Chip::Gfx906);
  CHECK_THAT(errorOf("s_nop 0\n", {}), hasText("1:1: the chip is not known") && hasText("gfx900, gfx906"));
  CHECK_THAT(errorOf(stating("gfx1030"), {}),
             hasText("`gfx1030` is not a supported chip") && hasText("gfx1250"));
  CHECK_THAT(errorOf(stating("gfx950")), hasText("conflicts with gfx942"));
  CHECK_THAT(errorOf(stating("gfx942:xnack+"), {.xnack = Xnack::Off}),
             hasText("conflicts with gfx942:xnack-"));
}

TEST_CASE("symbols come from the command line") {
  Program program =
      parseProgram("v_mov_b32 v[n], 0\n", "test.s", {.target = Target{}, .symbols = {{"n", "0x10"}}});
  CHECK(program.items[0].writes({16, 1}));
  CHECK_THAT(errorOf("", {.symbols = {{"n", "abc"}}}), hasText("--defsym n=abc"));
}

TEST_CASE("bad input is named with its line, column and cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"s_nop 0\n  v_mov_b32 v[tile], 0\n", "2:15: "},
      {"/* a\n b */ v_mov_b32 /* c */ v[1/0], 0\n", "2:28: division by zero"},
      {".if size\n.endif\n", "1:5: unknown symbol `size`"},
      {".if 1\ns_nop 0\n", "1:1: this conditional has no `.endif`"},
      {".if 0\n.else\n.else\n.endif\n", "3:1: `.else` follows `.else`"},
      {".endif\n", "1:1: `.endif` has no `.if`"},
      {"\n.macro m\n", "2:1: this block has no `.endm`"},
      {".rept 2\n", "1:1: this block has no `.endr`"},
      {".endr\n", "1:1: `.endr` has no block to end"},
      {".amdgpu_metadata\n---\n", "1:1: this block has no `.end_amdgpu_metadata`"},
      {".amdhsa_kernel k\n", "1:1: this block has no `.end_amdhsa_kernel`"},
      {"s_nop 0 /* open\n", "1:9: this comment is not closed"},
      {".macro m a:req\n.endm\nm\n", "3:2: the macro needs a value for `a`"},
      {".macro m a\n.endm\nm 1, 2\n", "3:6: too many arguments"},
      {".macro m a\n.endm\nm b=1\n", "3:3: the macro has no parameter `b`"},
      {".macro m\n.endm\n.macro m\n.endm\n", "3:8: macro `m` is already defined"},
      {".macro a\n  .error \"no\"\n.endm\n.macro b\n a\n.endm\nb\n", "2:3: 5:2: 7:1: .error: no"},
      {"x:\nx:\n", "2:1: `x` is already defined"},
      {".equiv x, 1\n.equiv x, 2\n", "2:8: `x` is already defined"},
      {".set x, x+1\n", "1:6: `x` is defined by itself"},
      {"s_branch nowhere\n", "1:10: unknown label `nowhere`"},
      {"s_branch 1f\n", "1:10: unknown label `1`"},

      {".long 0x100000000\n", "1:7: this value does not fit in 32 bits"},
      {".p2align 40\n", "1:10: expected a constant from 0 to 31"},
      {".include \"absent.inc\"\n", "1:11: cannot find `absent.inc`"},
      {".exchange v[8:11], wave=48, mi=16\n", "1:20: `wave` must be 32 or 64"},
      {std::string("s_nop 0\nab\0c", 12), "2:3: this is a binary file"},
      {"\177ELF", "this is an object file"},
      {"\xFF\xFEs", "UTF-16"},
      {"// mine\nk.co:\tfile format elf64-amdgpu\n", "2:7: this is a line of an objdump listing"},
      {".macro m\nm\n.endm\nm\n", "nested more than 100 deep"},
      {".rept 1<<40\ns_nop 0\n.endr\n", "1:1: this repeat expands to more than"},
      {"s_nop 0+" + std::string(500, '('), "nested more than 200 deep"},
  }));
  CHECK_THAT(errorOf(text), hasText(message));
}

TEST_CASE("includes are found, listed and shown in errors") {
  TempFolder folder;
  folder.write("inc/tile.inc", "\xEF\xBB\xBFtile = 4\r\n.include \"code.inc\"");
  folder.write("inc/code.inc", "// code\nv_mov_b32 v[tile], 0\n");
  folder.write("inc/circle.inc", ".include \"circle.inc\"\n");
  const ParseOptions options{.target = Target{}, .includeDirs = {folder.path("inc")}};
  const Program program = parseProgram("\n.include \"tile.inc\"\n.include \"code.inc\"\n", "test.s", options);
  CHECK(includedFiles(program) == std::vector{folder.path("inc/tile.inc"), folder.path("inc/code.inc")});

  const Instruction& first = program.items.at(0);
  CHECK(first.writes({4, 1}));
  CHECK(topLevelLine(program, first.statement) == 2);
  const LocationChain chain = locate(program, first.statement);
  REQUIRE(chain.size() == 3);
  CHECK(chain[0].file == folder.path("inc/code.inc"));
  CHECK(chain[0].line == 2);
  CHECK(chain[1].lineText == ".include \"code.inc\"");
  CHECK_THAT(errorOf(".include \"circle.inc\"\n", options), hasText("circular include of `circle.inc`"));
}

TEST_CASE("an unknown instruction is opaque and is listed") {
  Program program = parseText("s_nop 0\nv_future v0, v1\nv_future v2, v1\ns_endpgm\n");
  CHECK(itemOf(program, "v_future").kind == ItemKind::Opaque);
  REQUIRE(program.skipped.size() == 1);
  CHECK(program.skipped[0].instructions == 2);
  CHECK_THAT(program.skipped[0].reason, hasText("`v_future` is not an instruction of gfx942"));
  CHECK_THAT(parseText(".clear_tile 3\n").skipped.at(0).reason,
             hasText("`.clear_tile` is not a known directive"));
}

TEST_CASE("only directives that mark an address are boundaries") {
  const auto boundaries = [](const std::string& line) {
    const Program program = parseText("s_nop 0\n" + line + "\ns_nop 1\n");
    return std::ranges::count(program.items, ItemKind::Boundary, &Instruction::kind);
  };
  for (const char* line : {".set a, 1", ".loc 1 2 3", "// note", ".globl g", ".if 1\n.endif"})
    CHECK(boundaries(line) == 0);
  for (const char* line :
       {".p2align 4", ".cfi_startproc", ".text", "n = .amdgcn.next_free_vgpr", "// asm-opt: fence"})
    CHECK(boundaries(line) == 1);
}

TEST_CASE("`.exchange` is read with symbols") {
  const Program program = parseText("t = 8\n.exchange v[t:t+3], wave=64, mi=16, unpack=v2, skip\n", "gfx950");
  const Exchange& exchange = program.exchanges.at(program.items.at(0).target);
  CHECK(exchange.tile == RegRange{8, 4});
  CHECK(exchange.unpack == RegRange{2, 1});
  CHECK((exchange.wave == 64 && exchange.mi == 16 && exchange.skip));
}

TEST_CASE("annotations reach their instructions") {
  Program program = parseText(R"(
ds_read_b32 v1, v0  // asm-opt: lds=a
/* asm-opt: lds=b sync=lds,vmem - the second tile */
s_nop 0
ds_read_b32 v2, v0
ds_read_b32 v3, v0  ; st.token:7
ds_read_b32 v4, v0  ; st.token:7,8
.macro both
  ds_read_b32 v5, v0
  ds_read_b32 v6, v0  // asm-opt: lds=b
.endm
# asm-opt: lds=a, allow=wait-vm
both
// made by rocm-asm-opt: nothing to read here
// asm-opt: off
ds_read_b32 v7, v0
// asm-opt: on
ds_read_b32 v8, v0  // [asm-opt] asm-opt: off
)");
  const auto read = [&](int n) { return itemOf(program, "ds_read_b32 v" + std::to_string(n)); };
  CHECK(std::set{uint16_t{0}, read(1).ldsBuffer, read(2).ldsBuffer, read(3).ldsBuffer}.size() == 4);
  CHECK(read(2).sync == (kSyncLds | kSyncVmem));
  CHECK(read(4).ldsBuffer == 0);
  CHECK(read(5).ldsBuffer == read(1).ldsBuffer);
  CHECK(read(6).ldsBuffer == 0);
  CHECK(program.allowedRules ==
        std::multimap<uint32_t, std::string>{{read(5).id, "wait-vm"}, {read(6).id, "wait-vm"}});
  CHECK((!read(6).pinned && read(7).pinned && !read(8).pinned));
}

TEST_CASE("a misspelt annotation is an error") {
  CHECK_THAT(errorOf("s_nop 0 // asm-opt: fense\n"), hasText("1:21: `fense` is not an annotation"));
  CHECK_THAT(errorOf("s_barrier // asm-opt: sync=lgkm\n"), hasText("not `lgkm`"));
  CHECK_THAT(errorOf("s_barrier // asm-opt: allow=nothing\n"), hasText("there is no rule `nothing`"));
  CHECK_THAT(errorOf("s_barrier // asm-opt: lds=\n"), hasText("lacks a value"));
  CHECK_THAT(errorOf("// asm-opt off\n"), hasText("expected `:`"));
  CHECK_THAT(errorOf("// asm-opt: lds=a\n"), hasText("no instruction follows"));
}

TEST_CASE("a sentence may mention the tool, but a typo in it is still an error") {
  for (const std::string sentence : {"we run asm-opt: it is faster",
                                     "see asm-opt:", "we use asm-opt: on every build", "(asm-opt: faster)"})
    CHECK(parseText("// " + sentence + "\ns_endpgm\n").items.size() == 1);
  CHECK(parseText("// keep the order, asm-opt: fence\ns_endpgm\n").items.size() == 2);
  for (const std::string typo :
       {"asm-opt: it is faster", "keep asm-opt: fense here", "keep asm-opt: of", "keep asm-opt: fecne",
        "tile asm-opt: lsd=a", "tile asm-opt: lds a", "keep asm-opt: OFF"})
    CHECK_THAT(errorOf("// " + typo + "\ns_endpgm\n"), hasText("is not an annotation"));
}

TEST_CASE("a comment may hold a zero byte") {
  using namespace std::string_literals;
  const std::string text = "; a\0b\ns_nop /* \0 */ 0 // \0\n// asm-opt: fence\ns_endpgm\n"s;
  const Program program = parseText(text);
  CHECK(program.items.size() == 3);
  CHECK(printAssembly(program, {.expand = true}) == text);
  CHECK_THAT(errorOf("; \0\ns_nop\0 0\n"s), hasText("2:6: this is a binary file"));
}

TEST_CASE("file names have escapes, and binary files are listed") {
  TempFolder folder;
  const std::string included = folder.write("a\"b\\c.inc", "s_endpgm\n");
  const std::string binary = folder.write("AB.bin", "1234");
  const Program program = parseProgram(
      ".include \"a\\\"b\\\\c.inc\"\n.data\n.incbin \"\\101\\x42.bin\", 1\n.incbin \"AB.bin\"\n.incbin "
      "\"absent\"\n",
      folder.path("main.s"), {.target = Target{}});
  CHECK(includedFiles(program) == std::vector{included});
  CHECK(program.source->binaryFiles == std::vector{binary});
  CHECK_THAT(errorOf(".include \"a\\q\"\n"), hasText("1:12: this is not an escape"));
}

TEST_CASE("a name with a relocation is a symbol, whatever it looks like") {
  for (const std::string name : {"v0", "s200", "vcc", "off", "scc", "gds"}) {
    const Program program = parseText("s_mov_b32 s0, " + name + "@abs32@lo\n");
    CHECK(program.items.at(0).operandCount == 1);
    CHECK(program.items.at(0).sizeBytes == 8);
  }
}

TEST_CASE("`.exchange` shows the registers that it reads and writes") {
  const auto itemFor = [](const std::string& more) {
    return parseText(".exchange v[8:11], wave=64, mi=16" + more, "gfx950").items.at(0);
  };
  CHECK((itemFor("").reads({11, 1}) && itemFor("").writes({8, 1})));
  const Instruction unpacking = itemFor(", unpack=v2");
  CHECK((unpacking.reads({2, 1}) && unpacking.writes({8, 1}) && !unpacking.reads({8, 4})));
  CHECK(itemFor(", skip").operandCount == 0);
}
