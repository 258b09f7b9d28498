#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/hardware/hardware_state.h"

namespace asmopt {

constexpr uint8_t kLongestNop = 16;  // wait states

/// A draft filler and the gap that it closes.
struct Pad {
  Instruction filler;
  Gap cause;
};

/// Works out the waits and nops that go before an instruction.
class Padder {
 public:
  using Filter = std::function<bool(const Gap&)>;

  /// Gaps for which `ignore` holds are left open. It may be empty.
  explicit Padder(Filter ignore = {}) : ignore_(std::move(ignore)) {}

  /// Appends what must go before `group`, whose members stay together, and advances `state` past the
  /// padding but not past the group. `promised` is waited for in any case.
  void pad(HardwareState& state, std::span<const Instruction* const> group, WaitCounts promised,
           std::vector<Pad>& out);

  /// Appends padding for gaps that were found elsewhere, and advances `state` past it.
  void close(HardwareState& state, std::span<const Gap> gaps, const Instruction& place,
             std::vector<Pad>& out);

  /// The gaps of the last call that only a working instruction can close.
  [[nodiscard]] std::span<const Gap> unpadded() const { return gaps_; }

 private:
  void collect(const HardwareState& state, std::span<const Instruction* const> group);
  void addWaits(WaitCounts counts, const Instruction& place, std::vector<Pad>& out);
  void addNops(const Instruction& place, std::vector<Pad>& out);

  Filter ignore_;
  std::vector<Gap> gaps_;
  std::vector<Instruction> drafts_;
};

/// s_set_vgpr_msb, s_clause and s_delay_alu belong to the instruction after them, so padding goes before
/// them.
inline bool isHint(const Instruction& item) {
  return item.isAny({Trait::SetBanks, Trait::Clause, Trait::DelayAlu});
}

}  // namespace asmopt
