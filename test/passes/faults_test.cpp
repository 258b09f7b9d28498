// The files in test/data/faults each show one kind of fault. A header gives the flags and what to expect:
//   error, finding   --check fails (finding: under --werror), and names the line marked `<-- here`
//   clean, quiet     --check passes (quiet: under --werror)
//   code REGEX       -O2 and -O3 succeed, and their statements, each followed by `; `, match
//   code-or-refusal  the same, or the input is refused
//   says REGEX       the output matches, comments included
// NAME.fixed.s is the sound twin of NAME.s.
#include <regex>
#include <sstream>

#include "passes/run_tool.h"
#include "support/catch.h"
#include "support/files.h"

namespace asmopt::test {
namespace {

std::string headerOf(const std::string& text, const std::string& key) {
  const size_t start = text.find("// " + key + ": ");
  if (start == std::string::npos) return "";
  const size_t value = start + key.size() + 5;
  return text.substr(value, text.find('\n', value) - value);
}

JobResult runCase(const std::string& file, std::vector<std::string> arguments) {
  std::istringstream flags(headerOf(fileText(file), "flags"));
  for (std::string flag; flags >> flag;) arguments.push_back(flag);
  arguments.push_back(file);
  return runJob(Plan(parseCommandLine(arguments)), file);
}

std::string statementsOf(const std::string& assembly) {
  std::string statements;
  std::istringstream lines(assembly);
  for (std::string line; std::getline(lines, line);) {
    const size_t comment =
        line.find("#ASM") == std::string::npos ? std::min(line.find("//"), line.find(';')) : line.size();
    std::istringstream words(line.substr(0, comment));
    const size_t start = statements.size();
    for (std::string word; words >> word;) statements += (statements.size() > start ? " " : "") + word;
    if (statements.size() > start) statements += "; ";
  }
  return statements;
}

void checkFindings(const std::string& file, const std::string& kind) {
  const bool fails = kind == "error" || kind == "finding";
  const JobResult result = kind == "finding" || kind == "quiet" ? runCase(file, {"--check", "--werror"})
                                                                : runCase(file, {"--check"});
  CHECK(result.status == (fails ? ExitStatus::Found : ExitStatus::Done));
  if (!fails) return;
  CHECK(std::ranges::any_of(result.report.findings, [](const Finding& finding) {
    const auto isMarked = [](const LocationChain& where) {
      return where.front().lineText.find("<-- here") != std::string::npos;
    };
    return isMarked(finding.where) || std::ranges::any_of(finding.cause, isMarked, &RelatedPlace::where);
  }));
}

void checkCode(const std::string& file, bool mayRefuse, const std::regex& pattern) {
  for (const char* level : {"-O2", "-O3"}) {
    const JobResult result = runCase(file, {level, "--search-budget=200"});
    if (mayRefuse && result.status == ExitStatus::BadInput) continue;
    INFO(level << '\n' << result.assembly);
    CHECK(result.status == ExitStatus::Done);
    CHECK(std::regex_search(statementsOf(result.assembly), pattern));
  }
}

TEST_CASE("each known kind of fault has the outcome that its header gives") {
  std::vector<std::string> files = filesIn(testData("faults"));
  REQUIRE(files.size() > 40);
  for (const std::string& file : files) {
    INFO(file);
    const std::string expectation = headerOf(fileText(file), "expect");
    const std::string kind = expectation.substr(0, expectation.find(' '));
    const std::regex pattern(expectation.substr(std::min(kind.size() + 1, expectation.size())));
    if (kind == "says") {
      const std::string assembly = runCase(file, {}).assembly;
      CHECK(std::regex_search(assembly.substr(assembly.find(".amdgcn_target")), pattern));
    } else if (kind.starts_with("code")) {
      checkCode(file, kind != "code", pattern);
    } else {
      REQUIRE((kind == "error" || kind == "finding" || kind == "clean" || kind == "quiet"));
      checkFindings(file, kind);
    }
  }
}

TEST_CASE("the validator rejects what a release made of these") {
  const std::vector<std::string> files = filesIn(testData("miscompiled"));
  REQUIRE(!files.empty());
  for (const std::string& file : files) {
    INFO(file);
    const std::string original = testData("faults") + file.substr(file.rfind('/'));
    CHECK(runCase(file, {"--equivalent-to", original}).status == ExitStatus::Found);
    CHECK(runCase(original, {"--equivalent-to", original}).status == ExitStatus::Done);
  }
}

}  // namespace
}  // namespace asmopt::test
