// Hazards are rows of data: two kinds of instruction and a distance. This keeps each instruction that can
// start a row until its longest distance has passed, with the least distance over all paths.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/hardware/gaps.h"
#include "analysis/hardware/rule_set.h"

namespace asmopt {

/// The instructions that are still close enough to be the first of a hazard row, and how close.
class HazardState {
 public:
  explicit HazardState(const RuleSet& rules) : rules_(&rules) {}

  void findGaps(const Instruction& next, const Footprint& footprint, std::vector<Gap>& out) const;
  void advance(const Instruction& next, const Footprint& footprint);
  /// Widens this state to cover `other` too. Returns true if anything changed.
  bool join(const HazardState& other);
  bool operator==(const HazardState&) const = default;
  template <typename Follower>
  void moveTo(const RuleSet& rules, const Follower& follow) {
    rules_ = &rules;
    for (Recent& recent : recent_) follow(recent.producer);
  }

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
    uint64_t reads;  // as in `Footprint`
    uint64_t writes;
    RowSet rows;  // that it is the first of
    RuleSet::Reach reach;
    uint64_t rewritten = 0;  // those of its results that have been written again on every path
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

    bool operator==(const Recent&) const = default;
    [[nodiscard]] int elapsed(Clock clock) const;
    bool widen(const Recent& other);
  };

  void checkRow(const Recent& recent, const RuleSet::Row& row, const Instruction& next,
                std::vector<Gap>& out) const;

  void growOlder(const Instruction& next, const Footprint& footprint);
  void noteRewrites(const Instruction& next, const Footprint& footprint);
  [[nodiscard]] bool mattersToSubroutines(const Recent& recent) const;

  const RuleSet* rules_;
  std::vector<Recent> recent_;
};

/// The most wait states, or VALU slots, that any row asks for between two instructions.
/// `rows` are those that they can be the first and the second of.
int hazardDistance(const RuleSet& rules, RowSet rows, const Instruction& first, const Instruction& second);

/// The wait states that an item puts between its neighbours.
inline int waitStatesOf(const Instruction& item) {
  // The guides give s_nop four bits.
  if (item.is(Trait::ScalarNop)) return static_cast<int>(item.imm & 15) + 1;
  return item.isInstruction() || item.kind == ItemKind::Opaque ? 1 : 0;
}

/// What an item adds to the distances that most of the chip's hazards count.
inline int hazardSlotsOf(const Instruction& item, Target target) {
  return !target.has(Feature::ValuSlotHazards) || item.is(Trait::Valu) ? waitStatesOf(item) : 0;
}

}  // namespace asmopt
