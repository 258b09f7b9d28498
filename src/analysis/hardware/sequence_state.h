// A page fault replays a whole run of memory instructions, so none of them may overwrite what another reads.
// This follows the current run, and the few other rules about what stands next to what.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "analysis/hardware/gaps.h"
#include "analysis/hardware/rule_set.h"

namespace asmopt {

/// The rules that are neither a count nor a distance: runs of memory instructions that a page fault
/// replays together, and instructions that need a particular neighbour.
class SequenceState {
 public:
  SequenceState(const RuleSet& rules, const Block& entry)
      : rules_(&rules), valuHasRun_(entry.entry == EntryKind::Function) {}

  void findGaps(const Instruction& next, std::vector<Gap>& out) const;
  void advance(const Instruction& next, const Footprint& footprint);
  bool join(const SequenceState& other);
  bool operator==(const SequenceState&) const = default;
  template <typename Follower>
  void moveTo(const RuleSet& rules, const Follower& follow) {
    rules_ = &rules;
    for (const Instruction** item : {&run_.last, &partialVccWrite_, &scalarStore_}) follow(*item);
  }
  [[nodiscard]] bool inMemoryRun() const { return run_.last != nullptr; }

 private:
  using Registers = std::bitset<reg::kCount>;

  /// Adjacent memory instructions of one kind.
  struct Run {
    const Instruction* last = nullptr;
    Registers reads;
    Registers writes;
    bool scalar = false;  // both are set where paths differ
    bool vector = false;
    bool writesAny = false;
    bool conflicted = false;  // it reads and writes one register
    bool keepsHalf = false;   // it has a d16 load
    bool hasPlainAccess = false;
    bool afterBankSwitch = false;

    bool operator==(const Run&) const = default;
    [[nodiscard]] bool continuesWith(const Instruction& next) const {
      return (scalar && next.is(Trait::Smem)) || (vector && next.is(Trait::Vmem));
    }
  };

  void findClauseGaps(const Instruction& next, std::vector<Gap>& out) const;
  void findSingleGroupGaps(const Instruction& next, std::vector<Gap>& out) const;
  void findSetregGap(const Instruction& setreg, std::vector<Gap>& out) const;
  void extendRun(const Instruction& next);

  const RuleSet* rules_;
  Run run_;
  const Instruction* partialVccWrite_ = nullptr;
  const Instruction* scalarStore_ = nullptr;  // not yet written back
  uint8_t vectorNops_ = 0;                    // directly before, at least
  bool valuHasRun_;
};

}  // namespace asmopt
