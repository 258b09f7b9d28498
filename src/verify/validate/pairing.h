#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/finding.h"
#include "verify/validate/outline.h"

namespace asmopt::validator {

/// The two programs, which work stands for which, and what has been found wrong so far.
class Pairing {
 public:
  Pairing(const Program& original, const Program& result)
      : before(original, nullptr), after(result, &before), partners_(result.items.size()) {}

  void pair(const Instruction& item, const Instruction& original) {
    partners_[after.program.positionOf(item)] = &original;
  }
  /// The work of the original that work of the result stands for. Null if it is new.
  [[nodiscard]] const Instruction* partnerOf(const Instruction& item) const {
    return partners_[after.program.positionOf(item)];
  }
  /// The same, where padding counts as the work behind it.
  [[nodiscard]] const Instruction* partnerNear(const Instruction& item) const;

  /// `place` is in the result and `original` in the original; either may be null.
  void reject(std::string_view rule, const Instruction* place, const Instruction* original,
              std::string message);
  /// The same at an item of the result and its partner. The message goes on from the item's code.
  void reject(std::string_view rule, const Instruction& item, std::string_view what);

  Outline before;
  Outline after;
  std::vector<Finding> findings;

 private:
  std::vector<const Instruction*> partners_;  // by position in the result
};

/// The item's code in quotes, for messages.
std::string quoted(const Outline& outline, const Instruction& item);
/// The same with its line.
std::string quotedWithLine(const Outline& outline, const Instruction& item);

}  // namespace asmopt::validator
