// The case files in test/data/cases, and the fault reports in test/data/reports.
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "isa/table/opcodes.h"
#include "passes/run_tool.h"
#include "support/catch.h"
#include "support/files.h"
#include "support/parse_text.h"

namespace asmopt::test {
namespace {

struct Case {
  std::string name;
  std::string chip;
  std::string rule;
  std::vector<std::string> options;
  std::string input;
  std::string answer;
};

std::vector<Case> readCases(std::string_view file) {
  std::istringstream lines(fileText(testData(file)));
  std::vector<Case> cases;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("=== ")) {
      Case& next = cases.emplace_back();
      std::istringstream words(line.substr(4));
      words >> next.name >> next.chip >> next.rule;
      next.options = {"--mcpu=" + next.chip};
      for (std::string option; words >> option;) next.options.push_back(option);
    } else if (!cases.empty()) {
      const bool marked = line.starts_with("+ ") || line.starts_with("- ");
      if (!line.starts_with("+ ")) cases.back().input += line.substr(marked ? 2 : 0) + "\n";
      if (!line.starts_with("- ")) cases.back().answer += line.substr(marked ? 2 : 0) + "\n";
    }
  }
  return cases;
}

/// Each working instruction with the sum of the padding before it, however that is spelled.
std::string paddingOf(const std::string& text, const std::string& chip) {
  std::string summary;
  WaitCounts waits;
  uint32_t scalarNops = 0;
  int vectorNops = 0;
  for (const Instruction& item : parseText(text, chip).items) {
    waits.tighten(item.waits);
    scalarNops += item.is(Trait::ScalarNop) ? item.imm + 1 : 0;
    vectorNops += item.is(Trait::VectorNop) ? 1 : 0;
    if (item.opcode == nullptr || (item.isFiller() && !item.is(Trait::Clause))) continue;
    for (const WaitCounts& part : splitWaits(std::exchange(waits, {}))) summary += spellWait(part) + "; ";
    summary += fmt::format("{} s_nop; {} v_nop; {}\n", std::exchange(scalarNops, 0),
                           std::exchange(vectorNops, 0), mnemonicOf(*item.opcode));
  }
  return summary;
}

std::vector<std::string> with(const Case& test, std::vector<std::string> options) {
  const auto given = [&test](std::string_view prefix) {
    return std::ranges::any_of(test.options,
                               [prefix](const std::string& option) { return option.starts_with(prefix); });
  };
  if (given("--passes")) std::erase(options, "-O1");
  if (!given("--memory-waits"))
    options.emplace_back(test.rule == "wait-dma" ? "--memory-waits=lds" : "--memory-waits=keep");
  options.insert(options.end(), test.options.begin(), test.options.end());
  return options;
}

void checkAnswer(const Case& test) {
  const JobResult result = runTool(test.input, with(test, {"-O1"}));
  REQUIRE(result.status == ExitStatus::Done);
  CHECK(paddingOf(result.assembly, test.chip) == paddingOf(test.answer, test.chip));
}

TEST_CASE("insertion and the checker agree with LLVM wherever LLVM is right") {
  size_t scored = 0;
  for (const char* file : {"cases/gfx9.txt", "cases/gfx1250.txt"}) {
    for (const Case& test : readCases(file)) {
      // These record LLVM's habits and mistakes; beyond-llvm.txt has the right answers.
      if (test.rule.starts_with("GAP-") || test.rule.starts_with("OVER-") || test.rule == "wait-preheader")
        continue;
      INFO(test.name);
      ++scored;
      checkAnswer(test);
      CHECK(runTool(test.answer, with(test, {"--check"})).status == ExitStatus::Done);
      if (test.input != test.answer && test.rule != "wait-max")
        CHECK(runTool(test.input, with(test, {"--check", "--werror"})).status == ExitStatus::Found);
    }
  }
  CHECK(scored > 590);
}

TEST_CASE("insertion is right where LLVM is not") {
  for (const Case& test : readCases("cases/beyond-llvm.txt")) {
    INFO(test.name);
    checkAnswer(test);
  }
}

TEST_CASE("relaxing drops what nothing needs and keeps every promise") {
  for (const Case& test : readCases("cases/relax.txt")) {
    INFO(test.name);
    checkAnswer(test);
  }
}

TEST_CASE("each kind of fault reported in public is found, and each sound kernel passes") {
  const std::vector<std::string> files = filesIn(testData("reports"), ".s");
  REQUIRE(files.size() == 11);
  for (const std::string& file : files) {
    INFO(file);
    const std::string text = fileText(file);
    const std::vector<Finding> findings = runTool(text, {"--check"}).report.findings;
    if (text.find("expect: order") != std::string::npos) {
      const std::string output = runTool(text, {"-O3"}).assembly;
      REQUIRE(output.find("<-- second") != std::string::npos);
      CHECK(output.find("<-- first") < output.find("<-- second"));
    } else if (text.find("expect: clean") != std::string::npos) {
      CHECK(std::ranges::count(findings, Severity::Error, &Finding::severity) == 0);
    } else {
      const auto line =
          std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(text.find("<-- here")), '\n') + 1;
      CHECK(std::ranges::any_of(
          findings, [line](const Finding& finding) { return finding.where.front().line == line; }));
    }
  }
}

}  // namespace
}  // namespace asmopt::test
