// The program as a user runs it.
#include <unistd.h>

#include "driver/sandbox.h"
#include "support/catch.h"

namespace asmopt {
namespace {

struct Kernels : Sandbox {
  Kernels() {
    write("gap.s", kMissingWait);
    write("sound.s", kSound);
    write("loop.s", kLoop);
    write("bad.s", kTarget + "v_mov_b32 v[nowhere], 0\n");
    write("unknown.s", kTarget + "v_not_an_opcode v0, v1\ns_endpgm\n");
  }
};

std::string kernelNamed(const std::string& name) {
  return ".type " + name + ",@function\n" + name + ":\nds_read_b32 v1, v0\nv_mov_b32 v2, v1 // " + name +
         "\ns_endpgm\n.amdhsa_kernel " + name + "\n.end_amdhsa_kernel\n";
}

TEST_CASE_METHOD(Kernels, "a run prints the result and one summary line") {
  const Ran ran = run("rocm-asm-opt -O1 gap.s", 0);
  CHECK_THAT(ran.out, hasText("s_waitcnt lgkmcnt(0)"));
  CHECK(ran.err == "gap.s: 0 moved, 1 inserted, 0 removed, 0 rewritten; 1 gap repaired\n");
  CHECK(run("rocm-asm-opt -O1 -q - <gap.s", 0).out == ran.out);
  CHECK(run("rocm-asm-opt -q gap.s", 0).err.empty());
  CHECK_THAT(run("rocm-asm-opt -v gap.s", 0).err, hasText("gap.s:3:1: remark: repaired: "));
  CHECK(run("rocm-asm-opt -O0 gap.s", 0).out == kMissingWait);
  CHECK_THAT(run("rocm-asm-opt loop.s", 0).err,
             hasText("hot loop estimate ") && hasText(" moved") && !hasText(" 0 moved"));
}

TEST_CASE_METHOD(Kernels, "gaps that stay are listed") {
  const Ran ran = run("rocm-asm-opt -q --no-repair gap.s", 0);
  CHECK(ran.out == kMissingWait);
  CHECK_THAT(ran.err, hasText("gap.s:3:1: error: "));
  run("rocm-asm-opt --no-repair --werror gap.s -o o.s", 1);
  CHECK_FALSE(has("o.s"));

  write("off.s", "// asm-opt: off\n" + kMissingWait);
  CHECK_THAT(run("rocm-asm-opt -q off.s", 0).err, hasText("off.s:4:1: error: ") && hasText("by hand"));
}

TEST_CASE_METHOD(Kernels, "the decoder runs once, even if a distance in the words is fixed") {
  write("decoder", "#!/bin/sh\necho call >>calls\nexec llvm-mc-22 \"$@\"\n");
  // s_cbranch_scc1 3, ds_read_b32 v1, v0, v_mov_b32 v2, v1, s_endpgm
  write("words.s", kTarget + ".long 0xBF850003, 0xD86C0000, 0x01000000, 0x7E040301, 0xBF810000\n");
  CHECK_THAT(run("chmod +x decoder; rocm-asm-opt --llvm-mc=./decoder words.s", 0).out, hasText("0xBF850004"));
  CHECK(read("calls") == "call\n");
}

TEST_CASE_METHOD(Kernels, "skipped code is always said, and never called clean") {
  for (const char* mode : {"-O0", "-O0 -q", "-O1", "-q", "--check", "--equivalent-to unknown.s"}) {
    const Ran ran = run(std::string("rocm-asm-opt unknown.s ") + mode, 0);
    CHECK_THAT(ran.out + ran.err, (hasText("not analysed") || hasText("not-analysed")) && !hasText("clean"));
  }
  run("rocm-asm-opt --check --werror unknown.s", 1);
}

TEST_CASE_METHOD(Kernels, "--check lists findings and sets the exit status") {
  const Ran ran = run("rocm-asm-opt --check gap.s sound.s", 1);
  CHECK_THAT(ran.out, hasText("gap.s:3:1: error: ") && hasText("gap.s:2:1: note: ") && hasText("fix: "));
  CHECK(ran.err ==
        "gap.s: 1 error, 0 warnings; 0 of 1 LDS accesses checked\nsound.s: clean; 0 of 1 LDS accesses "
        "checked\n");
  CHECK_THAT(run("rocm-asm-opt --check --color=always gap.s", 1).out, hasText("\x1b[1;31merror:"));
  const size_t rule = ran.out.find(" [") + 2;
  CHECK_THAT(run("rocm-asm-opt --explain " + ran.out.substr(rule, ran.out.find(']', rule) - rule), 0).out,
             hasText("Standing:") && hasText("Source:"));
}

TEST_CASE_METHOD(Kernels, "a baseline accepts known findings after edits, but no new ones") {
  const std::string check = "rocm-asm-opt --check gap.s --baseline known.json";
  CHECK_THAT(run(check, 2).err, hasText("--update-baseline"));
  run(check + " --update-baseline", 0);
  write("gap.s", "// moved down\ns_mov_b32 s0, 0\n" + kMissingWait);
  CHECK_THAT(run(check, 0).err, hasText("1 in the baseline") && !hasText("clean"));
  run("cp gap.s renamed.s; rocm-asm-opt --check renamed.s --baseline known.json", 0);
  run("rocm-asm-opt --check sound.s --baseline known.json --update-baseline; " + check, 0);

  write("gap.s", kTarget + "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_waitcnt 0\n" +
                     kMissingWait.substr(kTarget.size()));
  run(check, 1);
  write("known.json", R"({"version": 9})");
  CHECK_THAT(run(check, 2).err, hasText("known.json: error: version 9"));
}

TEST_CASE_METHOD(Kernels, "--equivalent-to accepts the optimizer's result and refuses a lost wait") {
  run("rocm-asm-opt loop.s -o o.s; rocm-asm-opt o.s --equivalent-to loop.s", 0);
  CHECK_THAT(run("rocm-asm-opt gap.s --equivalent-to sound.s", 1).out,
             hasText("gap.s:3:") && hasText("sound.s:"));
}

TEST_CASE_METHOD(Kernels, "only the selected code is changed and reported") {
  write("two.s", kTarget + kernelNamed("one") + kernelNamed("one_more"));
  const Ran ran = run("rocm-asm-opt -O1 --kernel one two.s", 0);
  CHECK_THAT(ran.out, hasText(kernelNamed("one_more")) && !hasText(kernelNamed("one")));
  CHECK_THAT(ran.err, !hasText("error"));
  CHECK_THAT(run("rocm-asm-opt --check --kernel '.*more' two.s", 1).out,
             hasText("// one_more") && !hasText("// one\n"));
  CHECK_THAT(run("rocm-asm-opt --kernel onr two.s", 2).err,
             hasText("no kernel matches 'onr'; did you mean 'one'?"));

  const std::string outside = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n";
  const std::string inside = "ds_read_b32 v3, v0\nv_mov_b32 v4, v3\n";
  const std::string after = "ds_read_b32 v5, v0\nv_mov_b32 v6, v5\n";
  write("range.s", kTarget + outside + "start:\n" + inside + "stop:\n" + after);
  CHECK_THAT(run("rocm-asm-opt --from-label start --to-label 'st.p' range.s", 0).out,
             hasText(outside) && !hasText(inside) && hasText(after));
}

TEST_CASE_METHOD(Kernels, "output keeps the file's mode and links, and may replace the input") {
  run("echo old >real.s; chmod 640 real.s; ln -s real.s link.s; rocm-asm-opt -O0 gap.s -o link.s; test -L "
      "link.s",
      0);
  CHECK(read("real.s") == kMissingWait);
  CHECK(run("stat -c %a real.s", 0).out == "640\n");
  run("ln -s new.s dangling.s; rocm-asm-opt -O0 gap.s -o dangling.s; cmp new.s gap.s", 0);
  run("rocm-asm-opt gap.s -o gap.s; rocm-asm-opt --check gap.s", 0);
}

TEST_CASE_METHOD(Kernels, "devices and pipes are written, not replaced") {
  CHECK(run("mkfifo pipe; timeout 60 cat pipe & rocm-asm-opt -O0 gap.s -o pipe; wait; test -p pipe", 0).out ==
        kMissingWait);
  CHECK(run("echo first; rocm-asm-opt -O0 gap.s -o /dev/stdout", 0).out == "first\n" + kMissingWait);
  CHECK_THAT(run("rocm-asm-opt gap.s >/dev/full", 2).err, hasText("No space left") && !hasText("repaired"));
}

TEST_CASE_METHOD(Kernels, "a failure leaves the old output and no temporary file") {
  write("out/o.s", "old");
  CHECK_THAT(run("rocm-asm-opt bad.s -o out/o.s", 2).err, hasText("bad.s:2:") && hasText("v[nowhere]"));
  CHECK_THAT(run("rocm-asm-opt absent.s -o out/o.s", 2).err, hasText("cannot read 'absent.s'"));
  CHECK_THAT(run("rocm-asm-opt out -o out/o.s", 2).err, hasText("Is a directory"));
  CHECK_THAT(run("rocm-asm-opt gap.s -o absent/o.s", 2).err, hasText("cannot write 'absent/o.s'"));
  write("long.s", kSound + "// " + std::string(5000, 'x') + "\n");
  CHECK_THAT(run("ulimit -f 1; rocm-asm-opt long.s -o out/o.s", 2).err, hasText("File too large"));
  if (::geteuid() != 0) run("chmod 444 out/o.s; rocm-asm-opt gap.s -o out/o.s", 2);
  CHECK(read("out/o.s") == "old");
  CHECK(run("ls -A out", 0).out == "o.s\n");
}

TEST_CASE_METHOD(Kernels, "no file is lost under another") {
  run("rocm-asm-opt gap.s --report-file ./gap.s", 2);
  run("rocm-asm-opt gap.s -o o.s -MF o.s", 2);
  run("rocm-asm-opt gap.s -o sound.s --expect sound.s", 2);
  run("mkdir a; cp sound.s a/gap.s; rocm-asm-opt gap.s a/gap.s --output-dir out", 2);
  CHECK(read("gap.s") == kMissingWait);
  CHECK_FALSE(has("out"));
}

TEST_CASE_METHOD(Kernels, "one bad input does not stop the others, and -j changes nothing") {
  const Ran serial = run("rocm-asm-opt loop.s bad.s gap.s sound.s --output-dir one/deep -j1", 2);
  const Ran parallel = run("rocm-asm-opt loop.s bad.s gap.s sound.s --output-dir two -j4", 2);
  CHECK(serial.err == parallel.err);
  CHECK(run("diff -r one/deep two; ls two", 0).out == "gap.s\nloop.s\nsound.s\n");
}

TEST_CASE_METHOD(Kernels, "-MD lists the includes") {
  write("inc/body.inc", kSound);
  write("k.s", ".include \"body.inc\"\n");
  run("rocm-asm-opt --mcpu=gfx942 -Iinc k.s -MD -o o.s", 0);
  CHECK(read("o.d") == "o.s: \\\n  k.s \\\n  inc/body.inc\n");
}

TEST_CASE_METHOD(Kernels, "--expect compares, and --update accepts") {
  CHECK(run("rocm-asm-opt gap.s --expect sound.s", 0).out.empty());
  run("rocm-asm-opt gap.s --expect sound.s --expect-exact", 1);
  run("cp gap.s want.s", 0);
  CHECK_THAT(run("rocm-asm-opt gap.s --expect want.s -o o.s", 1).out,
             hasText("--- want.s\n") && hasText("\n+s_waitcnt"));
  CHECK_FALSE(has("o.s"));
  run("rocm-asm-opt gap.s --expect want.s --expect-ignore s_waitcnt", 0);
  run("rocm-asm-opt gap.s --expect want.s --update; rocm-asm-opt gap.s --expect want.s --expect-exact", 0);
  CHECK_THAT(run("rocm-asm-opt gap.s --expect absent.s", 2).err, hasText("--update creates it"));
}

TEST_CASE_METHOD(Kernels, "passes can be watched") {
  const Ran ran =
      run("rocm-asm-opt -O1 gap.s --print-before=exchange --print-after=insert-waits --time-passes -vv", 0);
  CHECK_THAT(ran.err, hasText("before exchange, round 1 ***\n" + kMissingWait) &&
                          hasText("after insert-waits, round 1 ***\n" + ran.out) && hasText("  validate ") &&
                          hasText("trace: gap.s: round 1: insert-waits changed the program"));
}

TEST_CASE_METHOD(Kernels, "timings from a config file change the estimate") {
  write("c.json", R"({"version": 1, "timings": {"normal": {"lds-latency": 5000}}})");
  const std::string cycles =
      " --check loop.s --report=json | python3 -c 'import json, sys; "
      "print(json.load(sys.stdin)[\"files\"][0][\"loops\"][0][\"before\"][\"estimated_cycles\"])'";
  CHECK(std::stod(run("rocm-asm-opt" + cycles, 0).out) < 1000);
  CHECK(std::stod(run("rocm-asm-opt --config c.json" + cycles, 0).out) > 10000);
}

TEST_CASE_METHOD(Kernels, "a terminal gets colour and progress") {
  const std::string onTerminal =
      "TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' rocm-asm-opt --check gap.s sound.s";
  CHECK_THAT(run("NO_COLOR= " + onTerminal, 0).out, hasText("\x1b[1;31merror:") && hasText("[ 50%] sound.s"));
  CHECK_THAT(run("NO_COLOR=1 " + onTerminal + " -q", 0).out, hasText("error:") && !hasText("\x1b"));
}

TEST_CASE_METHOD(Kernels, "the tool describes itself") {
  CHECK_THAT(run("rocm-asm-opt --help", 0).out, hasText("\nChecking:\n") && hasText("\nExamples:\n"));
  CHECK_THAT(run("rocm-asm-opt --version", 0).out, hasText("gfx1250"));
  CHECK_THAT(run("rocm-asm-opt --list-passes", 0).out,
             hasText("slot-schedule") && hasText("coexecution=true"));
  CHECK(run("rocm-asm-opt --list-rules --mcpu=gfx900", 0).out.size() <
        run("rocm-asm-opt --list-rules", 0).out.size());
  CHECK_THAT(run("rocm-asm-opt --explain no-such-rule-at-all", 2).err, hasText("--list-rules"));
}

TEST_CASE_METHOD(Sandbox, "--list-rules shows the level in force") {
  const auto levelOf = [&](const std::string& rule, const std::string& options) {
    return run("rocm-asm-opt --list-rules " + options + " | awk '/^" + rule + " / {printf $3}'", 0).out;
  };
  CHECK(levelOf("wait-lds", "") == "error");
  CHECK(levelOf("wait-lds", "--warn-rule='wait-*'") == "warning");
  CHECK(levelOf("wait-lds", "--disable-rule=wait-lds") == "off");
  CHECK(levelOf("vccz-data", "--rules=agreed") == "off");
  CHECK(levelOf("vccz-data", "--rules=agreed --error-rule=vccz-data") == "error");
  CHECK(levelOf("xnack-clause", "") == "warning");
  CHECK(levelOf("xnack-clause", "--mcpu=gfx942:xnack+") == "error");
  CHECK(levelOf("xnack-clause", "-mattr=-xnack") == "off");
}

// Reports.

const std::string kHostile = "</pre></title><script>document.title='owned'</script><img src=x>\"'\x1b[2J\xff";

TEST_CASE_METHOD(Kernels, "JSON and SARIF reports parse, whatever the input holds") {
  write("odd <name>.s", kTarget + "ds_read_b32 v1, v0\nv_mov_b32 v2, v1 // " + kHostile + "\n");
  write("test.py", R"(
import json
report = json.load(open("r.json"))
assert report["version"] == 1
odd, loop, bad = report["files"]
assert [file["outcome"] for file in report["files"]] == ["optimized", "optimized", "bad-input"]
finding, = odd["findings"]
assert (finding["severity"], finding["where"][0]["line"], finding["cause"][0]["where"][0]["line"]) == ("error", 3, 2)
assert finding["where"][0]["text"].endswith("<img src=x>\"'\x1b[2J\ufffd")
hot, = loop["loops"]
assert hot["after"]["bound_cycles"] <= hot["after"]["estimated_cycles"] < hot["before"]["estimated_cycles"]
assert loop["changes"]["moved"] > 0 and not bad["fully_analysed"]

sarif = json.load(open("r.sarif"))
run, = sarif["runs"]
assert sarif["version"] == "2.1.0" and not run["invocations"][0]["executionSuccessful"]
gap, failure = run["results"]
assert run["tool"]["driver"]["rules"][gap["ruleIndex"]]["id"] == gap["ruleId"] == finding["rule"]
place = gap["locations"][0]["physicalLocation"]
assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("odd%20%3Cname%3E.s", 3)
assert (gap["level"], failure["ruleId"]) == ("error", "bad-input")
)");
  for (const char* file : {"r.json", "r.sarif"})
    run(std::string("rocm-asm-opt --no-repair odd*.s loop.s bad.s --output-dir out --report-file ") + file,
        2);
  run("python3 test.py", 0);
  CHECK_THAT(run("rocm-asm-opt --check odd*.s", 1).out, hasText("\\x1b[2J\\xff") && !hasText("\x1b"));
}

TEST_CASE_METHOD(Kernels, "a report has its stream to itself") {
  run("rocm-asm-opt --no-repair gap.s --report=json 2>&1 >o.s | python3 -m json.tool; cmp o.s gap.s", 0);
  run("rocm-asm-opt --no-repair gap.s --report=json -o o.s | python3 -m json.tool", 0);
  run("(rocm-asm-opt --check gap.s --report=json || true) | python3 -m json.tool", 0);
  CHECK_THAT(run("rocm-asm-opt loop.s --report=text -o o.s", 0).out,
             hasText("Hot loop loop") && hasText("estimated cycles per trip") && hasText("stall: "));
}

TEST_CASE_METHOD(Kernels, "the HTML page works in a browser", "[browser]") {
  write("<b>.s", kLoop + "ds_read_b32 v1, v0\nv_mov_b32 v2, v1 // " + kHostile + "\n");
  run("rocm-asm-opt --no-repair '<b>.s' -o o.s --report-file page.html", 0);
  write("probe.html", read("page.html") + R"(<script>
    const all = selector => document.querySelectorAll(selector);
    const wait = document.querySelector('rect[data-waits-for]');
    wait.dispatchEvent(new MouseEvent('mouseover', {bubbles: true}));
    const width = () => all('svg')[0].getBoundingClientRect().width, narrow = width();
    zoom.value = 1;
    zoom.dispatchEvent(new Event('input'));
    document.body.textContent = JSON.stringify({
      title: document.title, charts: all('svg').length, strangers: all('img, h2 b, [src], link').length,
      quoted: all('pre')[0].textContent.includes('<img src=x>'), zoomed: Math.round(width() / narrow),
      stalls: new Set([...all('rect[class^=s]')].map(r => getComputedStyle(r).fill)).has('rgb(230, 159, 0)'),
      linked: [...all('rect.lit')].some(r => r.dataset.entry == wait.dataset.waitsFor) && all('path.lit').length,
      detail: /s_waitcnt.*waits for ds_read_b64/.test(detail.textContent),
      anchors: [...all('a')].every(a => document.getElementById(a.hash.slice(1)))});
    </script>)");
  const Ran ran =
      run(std::string(
              "timeout 200 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
              "--disable-background-networking --disable-component-update --user-data-dir=profile ") +
              (::geteuid() == 0 ? "--no-sandbox " : "") + "--dump-dom \"file://$PWD/probe.html\"",
          0);
  CHECK_THAT(ran.out, hasText(R"({"title":"&lt;b&gt;.s","charts":2,"strangers":0,"quoted":true,"zoomed":2,)"
                              R"("stalls":true,"linked":1,"detail":true,"anchors":true})"));
}

TEST_CASE_METHOD(Sandbox, "--explain knows the ids of the validator and of remarks") {
  const std::string listIds = R"sh(cd "$SOURCE"
sed -n '/^## Validation/,/^## /s/^| `\([A-Za-z-]*\)` |.*/\1/p' docs/checking.md
grep -rhoP '(reject(Pair)?\(|\.rule = |kRemark\w* = )"\K[A-Za-z-]+(?=")' src passes; echo slot-schedule)sh";
  const std::string ids = run(listIds, 0).out;
  CHECK_THAT(ids, hasText("same-values") && hasText("loop-left-alone") && hasText("lds-proof"));
  write("ids", ids);
  run("sort -u ids | xargs -n1 rocm-asm-opt --explain >/dev/null", 0);
  CHECK_THAT(run("rocm-asm-opt --explain same-value", 2).err, hasText("did you mean 'same-values'"));
}

TEST_CASE_METHOD(Sandbox, "an expanded .exchange is printed at every level") {
  write("k.s", ".exchange v[8:11], wave=64, mi=16\ns_endpgm\n");
  for (const std::string level : {"-O1", "-O2", "-O3"})
    CHECK_THAT(run("rocm-asm-opt --mcpu=gfx950 k.s " + level, 0).out,
               hasText("v_permlane32_swap_b32") && !hasText("was "));
}

}  // namespace
}  // namespace asmopt
