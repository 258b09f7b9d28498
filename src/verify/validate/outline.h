// One program as the validator sees it: work, with padding in between.
//
// Padding is what a pass may add: fillers, moves of a register to itself, and switches of the scheduling
// mode. Work is every other item but a label. A node is a block that holds work. Blocks of nothing but
// padding come and go, so they count as the start of the node that they fall into.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/cfg.h"

namespace asmopt::validator {

enum class Part : uint8_t { Label, Work, Filler, SelfMove, ModeSwitch, AddedWriteback };

class Outline {
 public:
  /// `original` is given for the result, whose scalar cache write-backs may be repairs.
  Outline(const Program& source, const Outline* original);

  [[nodiscard]] Part partOf(const Instruction& item) const { return parts_[program.positionOf(item)]; }
  [[nodiscard]] bool isWork(const Instruction& item) const { return partOf(item) == Part::Work; }
  [[nodiscard]] const Block& blockOf(const Instruction& item) const {
    return cfg.blocks[cfg.blockAt(program.positionOf(item))];
  }
  /// The item itself, or the next work after it. Null if there is none.
  [[nodiscard]] const Instruction* workFrom(const Instruction& item) const;
  /// The padding and labels directly before the item.
  [[nodiscard]] std::span<const Instruction> paddingBefore(const Instruction& item) const;
  /// The number of the node that a block is or falls into; that of all nodes if there is none.
  [[nodiscard]] uint32_t nodeOf(uint32_t block) const;
  /// In the original: nothing crosses it, and if it is padding, the result has as much there.
  [[nodiscard]] bool isHeld(const Instruction& item) const { return held_[program.positionOf(item)]; }
  /// Whether a jump that is not followed, or unknown code, may lead to what no known path does.
  [[nodiscard]] bool mayGoAnywhere() const;

  const Program& program;
  const Cfg& cfg;
  std::vector<uint32_t> nodes;  // their blocks
  bool hasOpaque = false;

 private:
  void holdAround(uint32_t opaque);

  std::vector<Part> parts_;  // by position
  std::vector<bool> held_;
  std::vector<bool> endsWithWriteback_;  // for each s_endpgm
};

bool isAtLeastAsTight(const WaitCounts& waits, const WaitCounts& other);

/// Whether two items do the same to the same registers.
bool sameOperation(const Instruction& left, const Instruction& right);

/// Whether `padding` does all that `old` does.
bool standsFor(const Instruction& padding, const Instruction& old);

}  // namespace asmopt::validator
