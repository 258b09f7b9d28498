// The validator pairs every working instruction of the result with one of the original, and then shows
// that each pair sees the same registers and the same memory. It trusts the parser, the graph builder, the
// gap finder, `findFacts` and the evaluation of addresses, and nothing that a pass computes.
// docs/checking.md says what that proves.
#include "verify/validate/validator.h"

#include "analysis/facts.h"
#include "analysis/memory/lds_facts.h"
#include "ir/editor.h"
#include "verify/validate/by_value/lockstep.h"
#include "verify/validate/checks.h"

namespace asmopt {

namespace {

/// A copy with the classes that the addresses prove, or nothing if they prove none.
std::optional<Program> withLdsClasses(const Program& program) {
  if (ldsFactsOf(program).classes.empty()) return std::nullopt;
  Program copy = program;
  Editor(copy).setLdsClasses(ldsFactsOf(program).classes);
  return copy;
}

Program withFactsAndClasses(const Program& program, const Policy& policy) {
  Program copy = program;
  Editor editor(copy);
  editor.setFacts(findFacts(program, policy));
  if (!ldsFactsOf(program).classes.empty()) editor.setLdsClasses(ldsFactsOf(program).classes);
  return copy;
}

bool hasLdsClasses(const Program& program) { return !ldsFactsOf(program).classes.empty(); }

}  // namespace

std::vector<Finding> validate(const Program& original, const Program& result, const Policy& policy,
                              Repairs repairs) {
  using namespace validator;
  const Program before = withFactsAndClasses(original, policy);
  // The gap finder needs the result's classes too, for those that last beyond a block.
  const bool needsBoth =
      std::ranges::any_of(before.items, [](const Instruction& item) { return item.ldsClass.ever != 0; });
  const std::optional<Program> provedResult = needsBoth ? withLdsClasses(result) : std::nullopt;
  Pairing pairing(before, provedResult ? *provedResult : result);
  // Without a complete pairing the other checks have nothing to compare.
  if (pairInstructions(pairing)) {
    const std::vector<KernelFacts> kernels = findKernelFacts(pairing.before);
    if (hasLdsClasses(original)) checkLdsClaims(pairing);
    checkValues(pairing);
    checkOrder(pairing, kernels, policy, repairs);
    checkPromises(pairing, kernels);
    checkPadding(pairing);
    if (before.target.has(Feature::VgprBanks)) checkBanks(pairing);
    if (before.target.has(Feature::MatrixReuse)) checkReuseHints(pairing);
    if (before.target.has(Feature::SpeedHints)) checkClauses(pairing);
    checkGaps(pairing, kernels, policy, repairs);
  }
  return pairing.takeFindings();
}

std::vector<Finding> validateValues(const Program& original, const Program& result, const Policy& policy,
                                    bool keepsOccupancy) {
  using namespace validator;
  const Program before = withFactsAndClasses(original, policy);
  const std::optional<Program> provedResult = withLdsClasses(result);
  Pairing pairing(before, provedResult ? *provedResult : result);
  pairing.toAfter.resize(pairing.before.work.size());  // no work has a partner here
  if (hasLdsClasses(original)) checkLdsClaims(pairing);
  compareKernels(pairing);
  checkRegisterCounts(pairing);
  checkOperandLimits(pairing);
  checkSettings(pairing, keepsOccupancy);
  checkPaddingAlone(pairing, policy);
  return pairing.takeFindings();
}

std::vector<Finding> validateAnyChange(const Program& original, const Program& result, const Policy& policy) {
  std::vector<Finding> findings = validate(original, result, policy);
  if (findings.empty()) {
    validator::Pairing pairing(original, result);
    validator::checkRegisterCounts(pairing);
    return pairing.takeFindings();
  }
  const auto isAboutPlaces = [](const Finding& finding) {
    return finding.rule == "same-instructions" || finding.rule == "same-graph" ||
           finding.rule == "same-values";
  };
  if (original.target.chip != result.target.chip || !isAboutPlaces(findings.front())) return findings;
  std::vector<Finding> byValue = validateValues(original, result, policy, false);
  if (byValue.empty()) return byValue;
  findings.push_back(std::move(byValue.front()));
  return findings;
}

}  // namespace asmopt
