#include "verify/validate/pairing.h"

#include <fmt/core.h>

#include <algorithm>

namespace asmopt::validator {
namespace {

constexpr size_t kMaxFindings = 20;

LocationChain placeOf(const Outline& outline, const Instruction* item) {
  if (item == nullptr || item->statement == kNone) return {};
  return locate(outline.program, item->statement);
}

}  // namespace

void Pairing::reject(std::string_view rule, const Instruction* place, const Instruction* original,
                     std::string message) {
  if (findings.size() >= kMaxFindings) return;  // more would only repeat the first ones
  Finding finding{.rule = std::string(rule), .where = placeOf(after, place), .message = std::move(message)};
  if (original != nullptr)
    finding.cause.push_back(
        {placeOf(before, original), "the original has " + quoted(before, *original) + " here"});
  finding.fingerprint = finding.rule + ' ' + (place != nullptr ? quoted(after, *place) : "");
  findings.push_back(std::move(finding));
}

void Pairing::reject(std::string_view rule, const Instruction& item, std::string_view what) {
  reject(rule, &item, partnerNear(item), fmt::format("{} {}", quoted(after, item), what));
}

const Instruction* Pairing::partnerNear(const Instruction& item) const {
  const Instruction* work = after.workFrom(item);
  return work != nullptr ? partnerOf(*work) : nullptr;
}

std::string quoted(const Outline& outline, const Instruction& item) {
  const std::string text = codeText(outline.program, item);
  return text.empty() ? "a fence" : fmt::format("`{}`", text);
}

std::string quotedWithLine(const Outline& outline, const Instruction& item) {
  if (item.statement == kNone) return quoted(outline, item);
  return fmt::format("{} (line {})", quoted(outline, item), topLevelLine(outline.program, item.statement));
}

}  // namespace asmopt::validator
