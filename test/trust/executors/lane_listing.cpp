#include "trust/executors/lane_listing.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "trust/listing.h"

namespace asmopt::trust {
namespace {

int numberIn(const std::string& word, size_t from) {
  return static_cast<int>(std::stoll(word.substr(from), nullptr, 0));
}

void addModifier(const std::string& word, size_t split, LaneStatement& statement) {
  int& value = statement.modifiers[word.substr(0, split)];
  if (word[split + 1] != '[') {
    value = std::isdigit(word[split + 1]) != 0 ? numberIn(word, split + 1) : 0;
    return;
  }
  for (size_t at = split + 2, bit = 0; at < word.size(); at += 2, ++bit)
    value |= (word[at] == '0' ? 0 : 1) << bit;
}

void addWord(std::string word, LaneStatement& statement) {
  if (word.ends_with(',')) word.pop_back();
  LaneOperand operand{.negated = word.starts_with("-v")};
  word.erase(0, operand.negated ? 1 : 0);
  const bool isRegister = word.size() > 1 &&
                          std::string_view("vas").find(word[0]) != std::string_view::npos &&
                          (word[1] == '[' || std::isdigit(word[1]) != 0);
  if (isRegister) {
    operand.file = word[0];
    operand.first = std::stoi(word.substr(word[1] == '[' ? 2 : 1));
    if (word[1] == '[') operand.count = std::stoi(word.substr(word.find(':') + 1)) - operand.first + 1;
  } else if (word.starts_with("vcc") || word.starts_with("exec") || word == "m0") {
    operand = {'s', word[0] == 'v' ? kLaneVcc : word[0] == 'e' ? kLaneExec : kLaneM0};
  } else if (std::isdigit(word[0]) != 0 || word[0] == '-') {
    operand.first = numberIn(word, 0);
  } else if (word != "off") {
    if (const size_t split = word.find_first_of(":("); split != std::string::npos)
      return addModifier(word, split, statement);
    (word[0] == '.' ? void(statement.target = word) : void(statement.modifiers[word] = 1));
    return;
  }
  statement.operands.push_back(operand);
}

}  // namespace

LaneListing::LaneListing(std::string_view text) {
  int number = 0;
  for (std::string line : splitLines(text)) {
    ++number;
    line.resize(std::min({line.find("//"), line.find(';'), line.size()}));
    for (size_t at = line.find(" /*"); at != std::string::npos; at = line.find(" /*"))
      line.erase(at, line.find("*/", at) + 2 - at);
    std::istringstream words(line);
    std::string name;
    if (!(words >> name)) continue;
    if (name.ends_with(':')) labels[name.substr(0, name.size() - 1)] = code.size();
    if (name.starts_with(".amdhsa_") && name != ".amdhsa_kernel") words >> descriptor[name];
    if (name.ends_with(':') || name[0] == '.') continue;
    code.push_back({.name = name, .line = number});
    if (name.starts_with("s_setreg") || name == "s_delay_alu") continue;
    for (std::string word; words >> word;) {
      if (word != "::") {
        addWord(word, code.back());
        continue;
      }
      code.back().pairsWithNext = true;
      words >> code.emplace_back(LaneStatement{.line = number}).name;
    }
  }
  for (LaneStatement& statement : code)
    if (statement.name.starts_with("v_dual_")) statement.name.erase(2, 5);
}

}  // namespace asmopt::trust
