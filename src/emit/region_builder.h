#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "analysis/timing/simulator.h"
#include "emit/repair/padder.h"
#include "ir/editor.h"
#include "lift/region.h"

namespace asmopt {

/// The final code for one order of a region.
struct BuiltRegion {
  struct Line {
    const Instruction* item;
    uint32_t node;  // its own, or the one that a filler goes before
    Gap cause;      // of a new filler; with no rule if it keeps a promise or is a hint
    const Instruction* promised = nullptr;  // the operation that a promise is about, if it is known
  };
  std::vector<Line> lines;
  std::deque<Instruction> drafts;  // the new fillers
  bool reordered = false;

  [[nodiscard]] Code code() const;
};

/// Given the state before the region's end, lists what the code after the region would lack.
using LookAhead = std::function<void(const HardwareState&, const Instruction& end, std::vector<Gap>&)>;

/// Puts waits, nops and hints around the proposed order, and advances `state` over the result.
BuiltRegion buildRegion(const Region& region, const Proposal& proposal, const LookAhead& lookAhead,
                        const Padder::Filter& staysOpen, HardwareState& state);

/// Appends the built region as program items with notes. Lines that come out as they were stay as they were.
void commitRegion(Editor& editor, const Region& region, const BuiltRegion& built,
                  std::vector<Instruction>& out);

}  // namespace asmopt
