// Shows that reordering changed no value. Work moves only within its node, so by induction over any path
// it is enough that each instruction finds the same last writer for every register that it reads, and
// that each node leaves the same last writers behind.
//
// A write counts as a read of the old value too. That is exact for vector registers, whose inactive lanes
// keep it, and cautious for scalar ones. Only SCC is exempt: writes to it that nothing reads may swap.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

constexpr std::string_view kRule = "same-values";

/// Code that is not seen here may read SCC.
bool leadsOutOfSight(const Instruction& item) {
  return item.kind == ItemKind::Opaque || item.is(Trait::Call);
}

/// For each block, whether SCC may be read after it before it is written.
std::vector<bool> findLiveScc(const Outline& outline) {
  const std::vector<Block>& blocks = outline.cfg.blocks;
  std::vector<bool> liveOut(blocks.size());
  std::vector<bool> passesThrough(blocks.size());
  std::vector<uint32_t> liveIn;
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const auto items = itemsOf(outline.program, blocks[index]);
    const auto reads = [](const Instruction& item) { return leadsOutOfSight(item) || item.reads(kScc); };
    const auto first = std::ranges::find_if(
        items, [&](const Instruction& item) { return reads(item) || item.writes(kScc); });
    passesThrough[index] = first == items.end();
    liveOut[index] = blocks[index].returns;
    if (passesThrough[index] ? blocks[index].returns : reads(*first)) liveIn.push_back(index);
  }
  while (!liveIn.empty()) {
    const uint32_t index = liveIn.back();
    liveIn.pop_back();
    for (const uint32_t from : blocks[index].predecessors) {
      if (liveOut[from]) continue;
      liveOut[from] = true;
      if (passesThrough[from]) liveIn.push_back(from);
    }
  }
  return liveOut;
}

template <typename Visit>
void forEachInput(const Instruction& item, Visit visit) {
  for (const Operand& operand : item.operands()) {
    if (!operand.read && operand.regs == kScc) continue;
    for (Reg unit = operand.regs.first; unit < operand.regs.end(); ++unit) visit(unit, operand.read);
  }
  if (leadsOutOfSight(item)) visit(reg::kScc, true);
}

/// The last writer of each register within one node, as an index in the original's work.
class Writers {
 public:
  Writers() { writers_.fill(kNone); }

  /// Entries of earlier nodes need no clearing: they lie below `begin`.
  void enter(const Node& node) { begin_ = node.begin; }
  [[nodiscard]] uint32_t of(Reg unit) const { return writers_[unit] < begin_ ? kNone : writers_[unit]; }
  void record(const Instruction& item, uint32_t index) {
    for (const Operand& operand : item.operands())
      if (operand.written) std::fill_n(writers_.begin() + operand.regs.first, operand.regs.count, index);
  }

 private:
  std::array<uint32_t, reg::kCount> writers_{};
  uint32_t begin_ = 0;
};

class ValueCheck {
 public:
  explicit ValueCheck(Pairing& pairing) : pairing_(pairing), liveScc_(findLiveScc(pairing.before)) {}

  void run(const Node& node) {
    recordOriginal(node);
    newWriters_.enter(node);
    for (uint32_t position = node.begin; position < node.end; ++position) {
      const uint32_t index = pairing_.toBefore[position];
      if (!seesSameInputs(node, index)) return;
      newWriters_.record(pairing_.before.workItem(index), index);
    }
    const uint32_t was = oldWriters_.of(reg::kScc);
    const uint32_t is = newWriters_.of(reg::kScc);
    if (liveScc_[node.block] && !sameValue(node, was, is))
      pairing_.rejectPair(
          kRule, is, fmt::format("the block leaves scc from {}, not from {}", describe(is), describe(was)));
  }

 private:
  void recordOriginal(const Node& node) {
    inputs_.clear();
    firstInput_.clear();
    oldWriters_.enter(node);
    for (uint32_t index = node.begin; index < node.end; ++index) {
      const Instruction& item = pairing_.before.workItem(index);
      firstInput_.push_back(inputs_.size());
      forEachInput(item, [&](Reg unit, bool) { inputs_.push_back(oldWriters_.of(unit)); });
      oldWriters_.record(item, index);
    }
    firstInput_.push_back(inputs_.size());
  }

  [[nodiscard]] std::span<const uint32_t> inputsOf(const Node& node, uint32_t index) const {
    const size_t first = firstInput_[index - node.begin];
    return std::span(inputs_).subspan(first, firstInput_[index - node.begin + 1] - first);
  }

  /// Two equal compares of equal inputs give one value, and the pairing cannot tell which of them moved.
  [[nodiscard]] bool sameValue(const Node& node, uint32_t left, uint32_t right) const {
    if (left == right) return true;
    if (left == kNone || right == kNone) return false;
    const Instruction& item = pairing_.before.workItem(left);
    return item.is(Trait::ScalarCompare) && sameOperation(item, pairing_.before.workItem(right)) &&
           std::ranges::equal(inputsOf(node, left), inputsOf(node, right));
  }

  bool seesSameInputs(const Node& node, uint32_t index) {
    const uint32_t* expected = inputsOf(node, index).data();
    bool same = true;
    forEachInput(pairing_.before.workItem(index), [&](Reg unit, bool read) {
      const uint32_t was = *expected++;
      const uint32_t is = newWriters_.of(unit);
      if (!same || sameValue(node, was, is)) return;
      same = false;
      pairing_.rejectPair(
          kRule, index,
          fmt::format("{} {} {} from {}, not from {}", quoted(pairing_.after, pairing_.twinOf(index)),
                      read ? "reads" : "overwrites", registerName({unit, 1}), describe(is), describe(was)));
    });
    return same;
  }

  [[nodiscard]] std::string describe(uint32_t writer) const {
    return writer == kNone ? "before the block" : quotedWithLine(pairing_.after, pairing_.twinOf(writer));
  }

  Pairing& pairing_;
  std::vector<bool> liveScc_;
  Writers oldWriters_;
  Writers newWriters_;
  std::vector<uint32_t> inputs_;  // the writers that the original's instructions see, end to end
  std::vector<size_t> firstInput_;
};

}  // namespace

void checkValues(Pairing& pairing) {
  if (pairing.reorderedNodes.empty()) return;
  ValueCheck check(pairing);
  for (const uint32_t node : pairing.reorderedNodes) check.run(pairing.before.nodes[node]);
}

}  // namespace asmopt::validator
