#include "isa/rules/rules.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <unordered_map>
#include <vector>

namespace asmopt {

std::span<const Rule> allRules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all(gfx9Rules().begin(), gfx9Rules().end());
    all.insert(all.end(), gfx1250Rules().begin(), gfx1250Rules().end());
    all.insert(all.end(), valueRules().begin(), valueRules().end());
    return all;
  }();
  return rules;
}

const Rule* findRule(std::string_view id) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  for (const Rule& rule : allRules())
    if (std::ranges::equal(rule.id, id, {}, lower, lower)) return &rule;
  return nullptr;
}

const Rule& ruleNamed(std::string_view id) {
  static const auto byId = [] {
    std::unordered_map<std::string_view, const Rule*> map;
    for (const Rule& rule : allRules()) map.emplace(rule.id, &rule);
    return map;
  }();
  return *byId.at(id);
}

const Rule& ruleOn(Chip chip, std::initializer_list<std::string_view> ids) {
  for (const std::string_view id : ids)
    if (const Rule& rule = ruleNamed(id); rule.chips.has(chip)) return rule;
  throw std::out_of_range("the chip has none of these rules");
}

}  // namespace asmopt
