// The two versioned JSON files that the tool reads: the config and the baseline.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "driver/baseline.h"
#include "driver/files.h"
#include "driver/options.h"
#include "driver/words.h"
#include "print/plain_text.h"

namespace asmopt {
namespace {

using Json = nlohmann::json;

constexpr int kConfigVersion = 1;
constexpr int kBaselineVersion = 1;
constexpr int kDeepestNesting = 16;
constexpr int kLargestTiming = 100'000;

Location placeOfByte(const std::string& path, std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  return {path, static_cast<uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<uint32_t>(before.size() - start + 1),
          std::string(text.substr(start, text.find('\n', start) - start))};
}

/// Calls `read` on the file's JSON if it has this version, and puts the file's name on every error.
template <typename Reader>
void readVersioned(const std::string& path, int version, Reader read) {
  const std::string text = readWholeFile(path);
  const auto limitDepth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting) throw InputError("the JSON is nested too deeply");
    return true;
  };
  try {
    const Json json = Json::parse(text, limitDepth, true, true);
    if (!json.is_object() || !json.contains("version"))
      throw InputError(fmt::format("expected an object with \"version\": {}", version));
    if (json["version"] != version)
      throw InputError(fmt::format("version {} is not supported; this program reads version {}",
                                   json["version"].dump(), version));
    read(json);
  } catch (const Json::parse_error& error) {
    const std::string_view what = error.what();
    throw InputError(fmt::format("invalid JSON{}", what.substr(std::min(what.find(": "), what.size()))),
                     {placeOfByte(path, text, std::max<size_t>(error.byte, 1) - 1)});
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError(fmt::format("unexpected content: {}", what.substr(what.find(' ') + 1)), {{path}});
  } catch (const InputError& error) {
    throw InputError(error.what(), {{path}});
  }
}

const Json::object_t& membersOf(const Json& json, std::string_view what) {
  if (!json.is_object()) throw InputError(fmt::format("'{}' must be an object", what));
  return json.get_ref<const Json::object_t&>();
}

std::string scalarText(const Json& json, std::string_view what) {
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number() || json.is_boolean()) return json.dump();
  throw InputError(fmt::format("'{}' takes a string or a number", what));
}

const OptionSpec& configurableOption(const std::string& name) {
  std::vector<std::string_view> known;
  for (const OptionGroup& group : optionGroups()) {
    for (const OptionSpec& spec : group.options) {
      if (spec.name == name && spec.inConfig == InConfig::No)
        throw InputError(fmt::format("'{}' can be given on the command line only", name));
      if (spec.name == name) return spec;
      if (spec.inConfig != InConfig::No) known.push_back(spec.name);
    }
  }
  throw InputError(fmt::format("unknown option '{}'{}", name, suggestion(name, known)));
}

void readOptions(const Json& json, const std::string& path, Options& options) {
  for (const auto& [name, value] : membersOf(json, "options")) {
    const OptionSpec& spec = configurableOption(name);
    if (spec.value.empty()) {
      if (!value.is_boolean()) throw InputError(fmt::format("'{}' takes true or false", name));
      if (value.get<bool>()) applyOption(spec, "", options);
      continue;
    }
    for (const Json& element : value.is_array() ? value : Json::array({value})) {
      const std::string text = scalarText(element, name);
      applyOption(spec, spec.inConfig == InConfig::Path && !text.empty() ? besideFile(path, text) : text,
                  options);
    }
  }
}

/// The pipeline in the syntax of --passes.
std::string readPipeline(const Json& json) {
  if (!json.is_array()) return scalarText(json, "pipeline");
  std::vector<std::string> steps;
  for (const Json& step : json) {
    if (!step.is_object()) {
      steps.push_back(scalarText(step, "pipeline"));
      continue;
    }
    if (!step.contains("pass")) throw InputError("an object in 'pipeline' needs the key 'pass'");
    std::vector<std::string> settings;
    for (const auto& [key, value] : membersOf(step, "pipeline"))
      if (key != "pass") settings.push_back(key + "=" + scalarText(value, key));
    steps.push_back(fmt::format("{}({})", scalarText(step["pass"], "pass"), fmt::join(settings, ",")));
  }
  return fmt::format("{}", fmt::join(steps, ","));
}

void readTimings(const Json& json, Options& options) {
  constexpr std::string_view kProfiles[] = {"normal", "slow-memory"};
  const std::span<const TimingField> fields = timingFields();
  for (const auto& [profile, values] : membersOf(json, "timings")) {
    if (std::ranges::find(kProfiles, profile) == std::end(kProfiles))
      throw InputError(fmt::format("unknown timing profile '{}'{}", profile, suggestion(profile, kProfiles)));
    for (const auto& [name, value] : membersOf(values, profile)) {
      const auto field = std::ranges::find(fields, name, &TimingField::name);
      if (field == fields.end())
        throw InputError(
            fmt::format("unknown timing '{}'{}", name, suggestion(name, fields, &TimingField::name)));
      options.timings.push_back({profile == "normal" ? &TimingProfiles::normal : &TimingProfiles::slowMemory,
                                 field->member,
                                 static_cast<int>(parseBoundedNumber(scalarText(value, name), field->minimum,
                                                                     kLargestTiming, name))});
    }
  }
}

/// A group counts each of its places, so that a new use of a known cause is still reported.
size_t placesOf(const Finding& finding) { return 1 + finding.also.size(); }

bool canBeAccepted(const Finding& finding) {
  return finding.severity != Severity::Remark && !finding.fingerprint.empty();
}

}  // namespace

void loadConfig(const std::string& path, Options& options) {
  readVersioned(path, kConfigVersion, [&](const Json& json) {
    constexpr std::string_view kKeys[] = {"version", "options", "pipeline", "timings"};
    for (const auto& [key, value] : membersOf(json, "config")) {
      if (key == "options")
        readOptions(value, path, options);
      else if (key == "pipeline")
        options.passes = readPipeline(value);
      else if (key == "timings")
        readTimings(value, options);
      else if (key != "version")
        throw InputError(fmt::format("unknown key '{}'{}", key, suggestion(key, kKeys)));
    }
  });
}

Baseline::Baseline(std::string path, bool mayBeMissing) : path_(std::move(path)) {
  if (!fileExists(path_)) {
    if (mayBeMissing) return;
    throw InputError(fmt::format("there is no baseline '{}'; --check --update-baseline creates it", path_));
  }
  readVersioned(path_, kBaselineVersion, [&](const Json& json) {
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

  return std::erase_if(findings, [&](const Finding& finding) {
    size_t& left = allowance[printable(finding.fingerprint)];
    if (!canBeAccepted(finding) || left < placesOf(finding)) return false;
    left -= placesOf(finding);
    return true;
  });
}

void Baseline::record(const std::string& input, const std::vector<Finding>& findings) {
  Entries& entries = files_[printable(relativeToFile(path_, input))] = {};
  for (const Finding& finding : findings) {
    if (!canBeAccepted(finding)) continue;
    Entry& entry = entries[printable(finding.fingerprint)];
    entry = {finding.rule, printable(finding.kernel), entry.places + placesOf(finding)};
  }
}

void Baseline::save() const {
  Json files = Json::object();
  for (const auto& [file, entries] : files_) {
    Json& findings = files[file] = Json::object();
    for (const auto& [fingerprint, entry] : entries)
      findings[fingerprint] = {{"rule", entry.rule}, {"kernel", entry.kernel}, {"count", entry.places}};
  }
  writeWholeFile(path_, Json{{"version", kBaselineVersion}, {"files", files}}.dump(2) + "\n");
}

}  // namespace asmopt
