// The rules that choose among the slots which the dependences leave open. None of them is needed for safety.
//
// To add one: derive a class from Rule in rules.cpp, and give it a row in kRules there.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "passes/pass.h"
#include "passes/slot_schedule/board.h"

namespace asmopt::slots {

/// Lives for one block.
class Rule {
 public:
  virtual ~Rule() = default;

  /// Called before each path is placed, with the board's bounds up to date.
  virtual void beginPath(const Path& /*path*/) {}
  /// Moves the slot at which the search for `node` starts, in the path's direction. Forced placement obeys it
  /// too.
  virtual int startAt(uint32_t /*node*/, int slot, Direction /*direction*/) { return slot; }
  /// Rejects a slot. If every slot is rejected, placement is forced.
  [[nodiscard]] virtual bool allows(uint32_t /*node*/, int /*slot*/) const { return true; }
};

/// The pass options that switch and tune the rules.
std::vector<PassOption> ruleOptions();

/// The rules that `options` leave on, in the order in which they move a search's start.
std::vector<std::unique_ptr<Rule>> makeRules(const Board& board, const PassOptions& options, Machine machine);

}  // namespace asmopt::slots
