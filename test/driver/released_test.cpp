// What release 0.1.0 wrote or accepted still works. The files in test/data/released were made with that
// release, and are never refreshed.
#include <sstream>

#include "driver/pipeline/plan.h"
#include "driver/sandbox.h"
#include "isa/rules/rules.h"
#include "support/catch.h"

namespace asmopt {
namespace {

struct Released : Sandbox {
  Released() { run("cp -r \"$SOURCE\"/test/data/released/0.1.0/. .", 0); }

  [[nodiscard]] std::vector<std::string> linesOf(std::string_view name) const {
    std::istringstream text(read(name));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    REQUIRE_FALSE(lines.empty());
    return lines;
  }
};

TEST_CASE_METHOD(Released, "every released option is accepted") {
  for (const std::string& line : linesOf("options.txt")) {
    INFO(line);
    // A query does not need the other options that this one would.
    std::vector<std::string> arguments{"--version"};
    std::istringstream words(line);
    for (std::string word; words >> word;) arguments.push_back(word == "CONFIG" ? path("config.json") : word);
    CHECK(parseCommandLine(arguments).inputs.empty());
  }
}

TEST_CASE_METHOD(Released, "every released pass, pass option and rule id is accepted") {
  for (const std::string& step : linesOf("passes.txt")) CHECK(parsePipeline(step).size() == 1);
  for (const std::string& id : linesOf("rules.txt")) {
    INFO(id);
    const Rule* rule = findRule(id);
    REQUIRE(rule != nullptr);
    CHECK(rule->id == id);
  }
}

TEST_CASE_METHOD(Released, "config file 1 opens whole, with every released key and timing name") {
  const Options options = parseCommandLine({"--config", path("config.json"), "gfx942.s"});
  CHECK(options.timings.size() == 28);
  CHECK(options.baseline == path("baseline.json"));
  CHECK(options.parse.symbols == decltype(options.parse.symbols){{"TILE", "16"}});
  CHECK(describePipeline(choosePipeline(options)) ==
        "insert-waits,insert-nops,schedule(effort=1,budget=5),relax");
  CHECK_THAT(run("rocm-asm-opt --config config.json included.s", 0).err, hasText("matches "));
  run("test -s out/included.s -a -s out/included.d -a -s out.json", 0);
}

TEST_CASE_METHOD(Released, "baseline 1 still accepts its findings, and an update keeps its other entries") {
  run("rocm-asm-opt --check gfx942.s gfx1250.s", 1);
  run("rocm-asm-opt --check gfx942.s gfx1250.s --baseline baseline.json", 0);
  // The stored kernel reads registers that it never writes, which the release had no rule for.
  const std::string strict = "rocm-asm-opt --check --werror --disable-rule unwritten-register";
  CHECK(run(strict + " gfx942.s gfx1250.s --baseline baseline.json", 0).out.empty());
  run("cp baseline.json new.json; rocm-asm-opt --check gfx942.s --baseline new.json --update-baseline\n"
      "python3 -c 'import json; old, new = (json.load(open(f))[\"files\"] for f in (\"baseline.json\", "
      "\"new.json\"))\n"
      "assert old[\"gfx1250.s\"] == new[\"gfx1250.s\"]'",
      0);
}

TEST_CASE_METHOD(Released, "a baseline entry matches the same instructions under another rule, once") {
  const std::string check =
      "rocm-asm-opt --check --werror --disable-rule unwritten-register gfx942.s --baseline baseline.json";
  run("sed -i 's/wait-lds/wait-mixed/' baseline.json; " + check, 0);
  run("sed -i 's/^  ds_read_b32 v1, v0$/&\\n  v_mov_b32 v2, v1\\n  s_waitcnt 0\\n&/' gfx942.s; " + check, 1);
}

TEST_CASE_METHOD(Released, "a released baseline matches code that was respaced") {
  const std::string check =
      "rocm-asm-opt --check --werror --disable-rule unwritten-register gfx942.s --baseline baseline.json";
  const std::string edit =
      GENERATE("s/, /,/g", "s/,/ ,  /g", R"(s/[a-z0-9]*_[a-z0-9_]*/\U&/)", R"(s/\[0:15\]/[ 0 : 15 ]/)");
  run("cp gfx942.s before.s; sed -i '/^  [a-z]/" + edit +
          "' gfx942.s; if cmp -s before.s gfx942.s; then exit 9; fi; " + check,
      0);
  run("sed -i 's/v10/v11/' gfx942.s; " + check, 1);
}

TEST_CASE_METHOD(Released, "JSON report 1 keeps every field, with its type") {
  run("rocm-asm-opt gfx942.s gfx1250.s bad.s --output-dir out --report-file optimized.new.json", 2);
  run("rocm-asm-opt --check gfx942.s gfx1250.s --report-file checked.new.json", 1);
  write("test.py", R"(
import json

def fields(value, path):
    yield path, type(value).__name__
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, path + "." + key)
    elif isinstance(value, list):
        for element in value:
            yield from fields(element, path + "[]")

for name in ("optimized", "checked"):
    old, new = (json.load(open(name + suffix)) for suffix in (".json", ".new.json"))
    known, present = set(fields(old, "")), set(fields(new, ""))
    assert not known - present, known - present
    retyped = {field for field in present - known if field[0] in dict(known)}
    assert not retyped, retyped
    assert new["version"] == 1
    for was, now in zip(old["files"], new["files"], strict=True):
        for key in ("file", "chip", "outcome", "analysed_instructions", "skipped_instructions", "fully_analysed"):
            assert was[key] == now[key], key
        assert {f["fingerprint"].partition("|")[2] for f in was["findings"] + was["repaired"]} <= \
               {f["fingerprint"].partition("|")[2] for f in now["findings"] + now["repaired"]}
)");
  run("python3 test.py", 0);
}

TEST_CASE_METHOD(Released,
                 "a released expected file matches, and says what it cannot see until it is updated") {
  const std::string expect = "rocm-asm-opt -O1 included.s --defsym TILE=16 --expect expected/";
  CHECK_THAT(run(expect, 0).err, hasText("matches expected/included.s as text only"));
  CHECK_THAT(run(expect + " --update", 0).err, hasText("updated "));
  CHECK_THAT(run(expect, 0).err, hasText("matches expected/included.s\n"));
  run(expect + " --defsym TILE=32", 1);
}

}  // namespace
}  // namespace asmopt
