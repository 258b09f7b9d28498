// What the analyses find goes through the selection and the baseline on its way into the report.
#include "driver/pipeline/report_builder.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace asmopt {

bool isGap(const Finding& finding) { return finding.isGap; }

void ReportBuilder::countInstructions(const Program& program) {
  // Skipped code is opaque, or was read but lies in a function whose jumps cannot be followed.
  report_.instructions = std::ranges::count_if(program.items, [](const Instruction& item) {
    return item.isInstruction() || item.kind == ItemKind::Opaque;
  });
  for (const SkippedCode& skipped : program.skipped) {
    report_.instructions -= std::min<size_t>(report_.instructions, skipped.instructions);
    if (skipped.statement != kNone && !selection_.covers("", topLevelLine(program, skipped.statement)))
      continue;
    report_.hasSkippedCode = true;
    report_.skippedInstructions += skipped.instructions;
  }
  const bool hasReport = plan_.options.report != ReportFormat::None;
  if (hasReport || plan_.options.check) report_.lds = ldsCoverageOf(program, 0, program.items.size());
  if (!hasReport) return;
  report_.kernels = figuresOfKernels(program);
  std::erase_if(report_.kernels,
                [this](const KernelFigures& kernel) { return !selection_.covers(kernel.name, kernel.line); });
}

void ReportBuilder::setFindings(std::vector<Finding> findings, bool errorsFail) {
  report_.hasSkippedCode =
      report_.hasSkippedCode || std::ranges::count(findings, "not-analysed", &Finding::rule) > 0;
  if (plan_.options.updateBaseline) {
    result_.forBaseline = std::move(findings);
    report_.acceptedFindings = result_.forBaseline.size();
    return;
  }
  report_.acceptedFindings = plan_.baseline.accept(input_, findings);
  report_.findings = std::move(findings);
  const size_t errors = countFindings(report_, Severity::Error);
  const size_t warnings = countFindings(report_, Severity::Warning);
  if ((errorsFail && errors > 0) || (plan_.options.werror && errors + warnings > 0))
    result_.status = ExitStatus::Found;
}

void ReportBuilder::setRepaired(std::vector<Finding> ofInput, const std::vector<Finding>& left) {
  std::unordered_map<std::string_view, int> standing;
  for (const Finding& finding : left) ++standing[finding.fingerprint];
  std::erase_if(ofInput, [&](const Finding& finding) {
    const auto match = standing.find(finding.fingerprint);
    return !isGap(finding) || (match != standing.end() && match->second-- > 0);
  });
  report_.repaired = std::move(ofInput);
}

void ReportBuilder::addRemarks(std::vector<Finding> remarks) {
  selection_.dropFindingsOutside(remarks);
  // Each round of the pipeline may make the same remark again.
  std::set<std::pair<uint32_t, std::string>> seen;
  for (Finding& remark : remarks)
    if (seen.emplace(remark.where.empty() ? 0 : remark.where.back().line, remark.message).second)
      report_.findings.push_back(std::move(remark));
}

void ReportBuilder::setLoops(LoopStages loops) {
  for (size_t i = 0; i < loops.before.size(); ++i) {
    if (!selection_.covers(loops.before[i].kernel, loops.before[i].line)) continue;
    report_.loopsBefore.push_back(std::move(loops.before[i]));
    if (loops.after.size() == loops.before.size())
      scaleToTripsOf(report_.loopsBefore.back(), report_.loopsAfter.emplace_back(std::move(loops.after[i])));
    if (loops.asWritten.size() == loops.before.size())
      report_.loopsAsWritten.push_back(std::move(loops.asWritten[i]));
  }
}

void ReportBuilder::setRejected(std::vector<Finding> faults) {
  report_ = {report_.file, report_.chip, Outcome::Rejected};
  for (Finding& fault : faults)
    for (Location& place : fault.where)
      if (place.file == report_.file) place.file += " (result)";
  report_.findings = std::move(faults);
  result_.status = ExitStatus::Rejected;
  result_.remark = "this is a fault in rocm-asm-opt";
  if (plan_.options.rejectedFile.empty())
    result_.remark += ", and --keep-rejected=FILE saves the text that the errors point into";
}

}  // namespace asmopt
