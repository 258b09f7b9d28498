// Reading the JSON files that carry a version: the config and the baseline.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/file_io.h"
#include "support/location.h"

namespace asmopt {

inline Location placeOfByte(const std::string& path, std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  return {path, static_cast<uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<uint32_t>(before.size() - start + 1),
          std::string(text.substr(start, text.find('\n', start) - start))};
}

/// Calls `read` on the file's JSON if it has this version, and puts the file's name on every error.
template <typename Json, typename Reader>
void readVersioned(const std::string& path, int version, Reader read) {
  constexpr int kDeepestNesting = 16;
  const std::string text = readWholeFile(path);
  const auto limitDepth = [](int depth, typename Json::parse_event_t, Json&) {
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
  } catch (const typename Json::parse_error& error) {
    const std::string_view what = error.what();
    throw InputError(fmt::format("invalid JSON{}", what.substr(std::min(what.find(": "), what.size()))),
                     {placeOfByte(path, text, std::max<size_t>(error.byte, 1) - 1)});
  } catch (const typename Json::exception& error) {
    const std::string_view what = error.what();
    throw InputError(fmt::format("unexpected content: {}", what.substr(what.find(' ') + 1)), {{path}});
  } catch (const InputError& error) {
    throw InputError(error.what(), {{path}});
  }
}

template <typename Json>
const typename Json::object_t& membersOf(const Json& json, std::string_view what) {
  if (!json.is_object()) throw InputError(fmt::format("'{}' must be an object", what));
  return json.template get_ref<const typename Json::object_t&>();
}

}  // namespace asmopt
