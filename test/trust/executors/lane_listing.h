// The lane executor's own reader. It knows operands and modifiers by their shape, and no table.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace asmopt::trust {

struct LaneOperand {
  char file = 'k';  // v, a, s, or k for a constant
  int first = 0;    // vcc, exec and m0 follow the SGPRs
  int count = 1;
  bool negated = false;
};

constexpr int kLaneVcc = 106;
constexpr int kLaneExec = 108;
constexpr int kLaneM0 = 110;

struct LaneStatement {
  std::string name;
  std::vector<LaneOperand> operands;
  std::map<std::string, int, std::less<>> modifiers;  // a list as bits; the counts of a wait too
  std::string target;
  bool pairsWithNext = false;
  int line = 0;

  [[nodiscard]] int modifier(std::string_view key, int unwritten = 0) const {
    const auto found = modifiers.find(key);
    return found != modifiers.end() ? found->second : unwritten;
  }
  [[nodiscard]] bool has(std::string_view part) const { return name.find(part) != std::string::npos; }
};

struct LaneListing {
  explicit LaneListing(std::string_view text);

  std::vector<LaneStatement> code;
  std::map<std::string, size_t> labels;
  std::map<std::string, int> descriptor;
};

}  // namespace asmopt::trust
