#pragma once

#include <cstdint>
#include <vector>

#include "analysis/gaps.h"
#include "analysis/rule_set.h"

namespace asmopt {

/// The instructions that are still close enough to be the first of a hazard row, and how close.
class HazardState {
 public:
  explicit HazardState(const RuleSet& rules) : rules_(&rules) {}

  void findGaps(const Instruction& next, const Footprint& footprint, std::vector<Gap>& out) const;
  void advance(const Instruction& next, const Footprint& footprint);
  /// Widens this state to cover `other` too. Returns true if anything changed.
  bool join(const HazardState& other);

  /// Forgets what cannot matter to a subroutine.
  void enterSubroutine();
  /// Continues after a call with known targets.
  void resume(const HazardState& atReturn);

  /// Calls `visit(producer, distance)` for each instruction in reach; the distance grows with each clock.
  template <typename Visitor>
  void forEachRecent(const Visitor& visit) const {
    for (const Recent& recent : recent_)
      visit(*recent.producer, recent.waitStates + recent.sureSlots + recent.sgprWrites);
  }

 private:
  struct Recent {
    const Instruction* producer;
    Footprint footprint;
    RuleSet::Roles roles;
    // The least of each clock on any path since.
    uint8_t waitStates = 0;
    uint8_t instructions = 0;
    uint8_t slots = 0;      // as LLVM 22 counts them
    uint8_t sureSlots = 0;  // without those that rules WM-EXEC and GAP-DMA doubt
    uint8_t realValu = 0;
    uint8_t sgprWrites = 0;
    bool execChanged = false;
    bool acrossDgemm = false;
    bool acrossAccMove = false;

    [[nodiscard]] int elapsed(Clock clock) const;
    [[nodiscard]] bool expired() const;
    bool widen(const Recent& other);
  };

  void checkRow(const Recent& recent, const RuleSet::Row& row, const Instruction& next,
                std::vector<Gap>& out) const;

  [[nodiscard]] bool mattersToSubroutines(const Recent& recent) const;

  const RuleSet* rules_;
  std::vector<Recent> recent_;
};

/// The most wait states, or VALU slots, that any row asks for between two instructions.
int hazardDistance(const RuleSet& rules, const Instruction& first, const Instruction& second);

/// The wait states that an item puts between its neighbours.
int waitStatesOf(const Instruction& item);

}  // namespace asmopt
