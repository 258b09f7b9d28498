// The baseline file, and the matching of findings with its entries.
#include "driver/pipeline/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "driver/options/versioned_json.h"
#include "driver/options/words.h"
#include "parsers/language/line_scanner.h"
#include "report/plain_text.h"

namespace asmopt {
namespace {

constexpr int kBaselineVersion = 1;

/// A group counts each of its places, so that a new use of a known cause is still reported.
size_t placesOf(const Finding& finding) { return 1 + finding.also.size(); }

bool canBeAccepted(const Finding& finding) {
  return finding.severity != Severity::Remark && !finding.fingerprint.empty();
}

/// A fingerprint starts with its rule id, and a later release may report the same code under another.
std::string withoutRule(const std::string& fingerprint) {
  return fingerprint.substr(fingerprint.find('|') + 1);
}

/// A fingerprint holds its code as it was written, after the rule and the kernel.
std::string withoutLayout(const std::string& fingerprint) {
  const size_t kernelEnd = fingerprint.find('|', fingerprint.find('|') + 1);
  if (kernelEnd == std::string::npos) return fingerprint;
  std::string code = lex::lowerCase(std::string_view(fingerprint).substr(kernelEnd));
  std::erase(code, ' ');
  return fingerprint.substr(0, kernelEnd) + code;
}

/// Merges the entries whose new keys are equal.
template <typename Key>
std::map<std::string, size_t> rekeyed(const std::map<std::string, size_t>& allowance, Key keyOf) {
  std::map<std::string, size_t> merged;
  for (const auto& [fingerprint, places] : allowance) merged[keyOf(fingerprint)] += places;
  return merged;
}

/// Takes out the findings for whose key `allowance` has enough places left.
template <typename Key>
size_t spend(std::map<std::string, size_t>& allowance, std::vector<Finding>& findings, Key keyOf) {
  return std::erase_if(findings, [&](const Finding& finding) {
    const auto left = allowance.find(keyOf(printable(finding.fingerprint)));
    if (!canBeAccepted(finding) || left == allowance.end() || left->second < placesOf(finding)) return false;
    left->second -= placesOf(finding);
    return true;
  });
}

}  // namespace

Baseline::Baseline(std::string path, bool mayBeMissing) : path_(std::move(path)) {
  if (!fileExists(path_)) {
    if (mayBeMissing) return;
    throw InputError(fmt::format("there is no baseline '{}'; --check --update-baseline creates it", path_));
  }
  readVersioned<nlohmann::json>(path_, kBaselineVersion, [&](const nlohmann::json& json) {
    for (const auto& [file, findings] : membersOf(json.at("files"), "files")) {
      Entries& entries = files_[file];
      for (const auto& [fingerprint, entry] : membersOf(findings, file)) {
        const int64_t places = parseBoundedNumber(entry.at("count").dump(), 0, UINT32_MAX, "count");
        entries[fingerprint] = {entry.value("rule", ""), entry.value("kernel", ""),
                                static_cast<size_t>(places)};
      }
    }
  });
}

size_t Baseline::accept(const std::string& input, std::vector<Finding>& findings) const {
  if (files_.empty()) return 0;
  // A file that the baseline does not name may be a renamed or copied one.
  const std::string name = printable(relativeToFile(path_, input));
  const bool isKnown = files_.contains(name);
  std::map<std::string, size_t> allowance;
  for (const auto& [file, entries] : files_)
    if (file == name || !isKnown)
      for (const auto& [fingerprint, entry] : entries)
        allowance[fingerprint] = std::max(allowance[fingerprint], entry.places);

  // Exact matches go first, so that a new finding cannot take the entry of an old one.
  size_t accepted = spend(allowance, findings, std::identity{});
  allowance = rekeyed(allowance, withoutLayout);
  accepted += spend(allowance, findings, withoutLayout);
  allowance = rekeyed(allowance, withoutRule);
  return accepted + spend(allowance, findings, [](const std::string& fingerprint) {
           return withoutRule(withoutLayout(fingerprint));
         });
}

void Baseline::record(const std::string& input, const std::vector<Finding>& findings) {
  const std::string name = printable(relativeToFile(path_, input));
  recorded_.insert(name);
  Entries& entries = files_[name] = {};
  for (const Finding& finding : findings) {
    if (!canBeAccepted(finding)) continue;
    Entry& entry = entries[printable(finding.fingerprint)];
    entry = {finding.rule, printable(finding.kernel), entry.places + placesOf(finding)};
  }
}

void Baseline::save() const {
  const FolderLock lock(path_);
  Baseline latest(path_, true);
  for (const std::string& name : recorded_) latest.files_[name] = files_.at(name);
  nlohmann::json files = nlohmann::json::object();
  for (const auto& [file, entries] : latest.files_) {
    nlohmann::json& findings = files[file] = nlohmann::json::object();
    for (const auto& [fingerprint, entry] : entries)
      findings[fingerprint] = {{"rule", entry.rule}, {"kernel", entry.kernel}, {"count", entry.places}};
  }
  writeWholeFile(path_, nlohmann::json{{"version", kBaselineVersion}, {"files", files}}.dump(2) + "\n");
}

}  // namespace asmopt
