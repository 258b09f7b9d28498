#include "verify/validate/validator.h"

#include <sstream>

#include "parsers/parser.h"
#include "support/catch.h"
#include "support/files.h"
#include "trust/listing.h"

namespace asmopt {
namespace {

struct Edit {
  std::string name;
  std::string chip;
  std::string verdict;
  std::string original;
  std::string result;
};

std::vector<Edit> readEdits(const std::string& path) {
  std::vector<Edit> edits;
  for (const std::string& line : trust::splitLines(fileText(path))) {
    if (line.starts_with("=== ")) {
      Edit& edit = edits.emplace_back();
      std::istringstream(line.substr(4)) >> edit.name >> edit.chip >> edit.verdict;
    } else if (!edits.empty() && !line.empty()) {
      if (line[0] != '+') edits.back().original += line.substr(2) + '\n';
      if (line[0] != '-') edits.back().result += line.substr(2) + '\n';
    }
  }
  return edits;
}

Program kernelOf(const std::string& code, const std::string& chip, const std::string& file) {
  return parseProgram(code + "s_endpgm\n", file, {.target = parseTargetId(chip), .llvmMc = "none"});
}

std::vector<Finding> validateTexts(const std::string& original, const std::string& result,
                                   const Policy& policy = {}, Repairs repairs = {},
                                   const std::string& chip = "gfx942") {
  return validate(kernelOf(original, chip, "old.s"), kernelOf(result, chip, "new.s"), policy,
                  {.repairs = repairs});
}

TEST_CASE("The validator gives each edit its verdict, and places a rejection in both files") {
  for (const std::string& file : filesIn(testData("validator"), ".txt")) {
    const std::vector<Edit> edits = readEdits(file);
    REQUIRE(!edits.empty());
    for (const Edit& edit : edits) {
      const std::vector<Finding> findings = validateTexts(edit.original, edit.result, {}, {}, edit.chip);
      INFO(edit.name << ": " << (findings.empty() ? "accepted" : findings.front().message));
      CHECK((findings.empty() ? "ok" : findings.front().rule) == edit.verdict);
      CHECK(validateTexts(edit.original, edit.original, {}, {}, edit.chip).empty());
      for (const Finding& finding : findings) {
        CHECK(finding.where.at(0).file == "new.s");
        CHECK(finding.cause.at(0).where.at(0).file == "old.s");
      }
    }
  }
}

TEST_CASE("A rejection names the line in each file and the other instruction") {
  const auto findings = validateTexts("ds_write_b32 v0, v1\ns_waitcnt lgkmcnt(0)\ns_barrier\n",
                                      "\n\nds_write_b32 v0, v1\ns_barrier\ns_waitcnt lgkmcnt(0)\n");
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].where.at(0).line == 4);
  CHECK(findings[0].cause.at(0).where.at(0).line == 3);
  CHECK(findings[0].message == "`s_barrier` no longer waits on lgkmcnt for `ds_write_b32 v0, v1` (line 3)");
}

TEST_CASE("A gap of the original may stay unless the run was to repair it") {
  const std::string code = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n";
  CHECK(validateTexts(code, code).empty());
  CHECK(validateTexts(code, code, {.repair = false}, {.waits = true}).empty());
  CHECK(validateTexts(code, code, {}, {.nops = true}).empty());
  CHECK(validateTexts(code, code, {}, {.waits = true}).size() == 1);
}

TEST_CASE("A kernel that had no wait is held to LDS order once it has some") {
  const std::string original = "ds_read_b32 v1, v0\nds_write_b32 v0, v1\ns_barrier\n";
  const std::string start = "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)\nds_write_b32 v0, v1\n";
  CHECK(validateTexts(original, start + "s_waitcnt lgkmcnt(0)\ns_barrier\n", {}, {.waits = true}).empty());
  CHECK(validateTexts(original, start + "s_barrier\n", {}, {.waits = true}).size() == 1);
  CHECK(validateTexts(original, start + "s_barrier\n", {.memoryWaits = MemoryWaits::Keep}, {.waits = true})
            .empty());
}

TEST_CASE("Programs for two chips, or of which one is empty, are not equivalent") {
  const Program empty = parseProgram("", "empty.s", {.target = parseTargetId("gfx942")});
  const Program kernel = kernelOf("", "gfx942", "old.s");
  CHECK(validate(empty, empty, {}).empty());
  CHECK(validate(empty, kernel, {}).size() == 1);
  CHECK(validate(kernel, empty, {}).size() == 1);
  CHECK_THAT(validate(kernel, kernelOf("", "gfx950", "new.s"), {}).at(0).message, hasText("gfx950"));
}

}  // namespace
}  // namespace asmopt
