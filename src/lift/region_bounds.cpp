#include "lift/region_bounds.h"

#include <algorithm>

#include "ir/clauses.h"
#include "ir/intent.h"

namespace asmopt {
namespace {

constexpr size_t kMostNodes = 2048;  // longer runs are cut, so that time stays linear

/// A filler that is there for a reason which the hardware state cannot find again.
bool isFixedFiller(std::span<const Instruction> items, size_t at, bool opensBlock, bool followsUnknownCode) {
  const Instruction& filler = items[at];
  if (filler.glued) return true;
  if (filler.is(Trait::Wait)) {
    const WaitCounts& waits = filler.waits;
    for (const Counter counter :
         {Counter::VaSdst, Counter::VaSsrc, Counter::VaVcc, Counter::SaSdst, Counter::HoldCnt})
      if (waits.waitsOn(counter)) return true;
    const bool waitsForAlu = waits.waitsOn(Counter::VaVdst) || waits.waitsOn(Counter::VmVsrc);
    return waitsForAlu && (!filler.mode.expert || (opensBlock && followsUnknownCode));
  }
  return filler.is(Trait::ScalarNop) && opensBlock && at + 1 < items.size() &&
         items[at + 1].is(Trait::SetBanks) && items.front().kind == ItemKind::Label;  // rule MSB-CFG
}

/// Rule HZ-ENTRY: the number of items up to and including a prefetch and v_nop that open a kernel.
size_t entrySequenceLength(std::span<const Instruction> items) {
  size_t length = 0;
  for (size_t at = 0; at < items.size(); ++at) {
    const Instruction& item = items[at];
    if (item.is(Trait::VectorNop) || (item.is(Trait::Prefetch) && item.is(Trait::Vmem))) length = at + 1;
    if (item.isWork() && !item.isAny({Trait::Salu, Trait::Prefetch})) break;
  }
  const bool prefetches = std::ranges::any_of(
      items.first(length), [](const Instruction& item) { return item.is(Trait::Prefetch); });
  return prefetches ? length : 0;
}

}  // namespace

std::vector<std::span<const Instruction>> findRegions(const Program& program, const Cfg& cfg, uint32_t block,
                                                      const std::vector<bool>& deliberate) {
  const Block& bounds = cfg.blocks[block];
  const std::span<const Instruction> items = itemsOf(program, bounds);
  const bool followsUnknownCode = bounds.entry == EntryKind::Function ||
                                  (bounds.begin > 0 && program.items[bounds.begin - 1].is(Trait::Call));
  const size_t entrySequence = bounds.entry == EntryKind::Kernel ? entrySequenceLength(items) : 0;

  std::vector<std::span<const Instruction>> regions;
  size_t begin = 0;
  size_t nodes = 0;
  uint32_t clauseLeft = 0;
  bool opensBlock = true;
  const auto close = [&](size_t end, size_t next) {
    if (end > begin) regions.push_back(items.subspan(begin, end - begin));
    begin = next;
    nodes = 0;
  };
  for (size_t at = 0; at < items.size(); ++at) {
    const Instruction& item = items[at];
    const bool isPassive = item.kind == ItemKind::Label
                               ? program.labels[item.target].kind == LabelKind::Passive
                               : isPartialBarrier(item) && !item.pinned;
    const bool stays = item.isInstruction()
                           ? item.pinned || item.inlineAsm || item.banksInDoubt || at < entrySequence ||
                                 deliberate[bounds.begin + at] || (item.glued && at == begin) ||
                                 (item.isFiller() && isFixedFiller(items, at, opensBlock, followsUnknownCode))
                           : !isPassive || (at == begin && item.kind == ItemKind::Label);
    // A clause or reuse hint that stays is about the instructions after it, which then must stay too.
    if ((stays && clauseLeft > 0 && begin < at) || (!stays && clauseLeft > 0 && begin == at && at > 0) ||
        (stays && (item.reuseA || item.reuseB)))
      return {};
    if (item.isInstruction())
      clauseLeft = item.is(Trait::Clause) ? clauseLength(item) : clauseLeft - std::min(clauseLeft, 1U);
    opensBlock &= !item.isWork() || item.is(Trait::Setreg);
    nodes += item.isWork() ? 1 : 0;
    if (stays) {
      close(at, at + 1);
    } else if (nodes >= kMostNodes && item.isWork() && clauseLeft == 0 && at + 1 < items.size() &&
               !items[at + 1].glued) {
      close(at + 1, at + 1);
    }
  }
  close(items.size(), items.size());
  return regions;
}

}  // namespace asmopt
