// Turns a built region into program items, keeping every line that it can and saying why the others changed.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/hardware/gap_text.h"
#include "emit/region_builder.h"
#include "ir/fillers.h"
#include "ir/intent.h"
#include "ir/wave_modes.h"

namespace asmopt {
namespace {

using Line = BuiltRegion::Line;

/// Marks a longest run of nodes that are still in the order written. The others count as moved.
std::vector<bool> findUnmoved(const std::vector<uint32_t>& order, size_t nodes) {
  std::vector<uint32_t> tails;  // by length: the least last node of a rising run
  std::vector<uint32_t> previous(nodes, kNone);
  for (const uint32_t node : order) {
    const auto place = std::ranges::lower_bound(tails, node);
    if (place != tails.begin()) previous[node] = *(place - 1);
    place == tails.end() ? tails.push_back(node) : void(*place = node);
  }
  std::vector<bool> unmoved(nodes);
  for (uint32_t node = tails.empty() ? kNone : tails.back(); node != kNone; node = previous[node])
    unmoved[node] = true;
  return unmoved;
}

std::string_view purposeOfMove(const Instruction& item, bool up, bool besideMatrix) {
  if (item.is(Trait::Matrix))
    return up ? "keeps the matrix pipe busy" : "lets other work start first, then covers its latency";
  if (item.is(Trait::Barrier))
    return up ? "all that it orders is done here" : "other work covers the wait before it";
  if (item.is(Trait::Load) && up) return "starts earlier to hide its latency";
  if (item.isAny({Trait::Load, Trait::Store}))
    return besideMatrix ? "spreads memory traffic between matrix instructions" : "spreads memory traffic";
  if (besideMatrix) return "runs in the shadow of a matrix instruction";
  return up ? "fills a stall or frees later work" : "lets more urgent work go first";
}

bool sameMeaning(const Instruction& one, const Instruction& other) {
  if (one.is(Trait::Wait)) return one.waits == other.waits;
  return one.imm == other.imm || one.is(Trait::VectorNop);
}

bool sameKind(const Instruction& one, const Instruction& other) {
  constexpr Traits kKinds{Trait::Wait,     Trait::ScalarNop, Trait::VectorNop,
                          Trait::SetBanks, Trait::DelayAlu,  Trait::Clause};
  if (!one.isFiller() || (one.traits & kKinds) != (other.traits & kKinds)) return false;
  WaitCounts both = one.waits;
  both.tighten(other.waits);
  return splitWaits(both).size() <= 1;
}

class Committer {
 public:
  Committer(Editor& editor, const Region& region, const BuiltRegion& built, std::vector<Instruction>& out)
      : editor_(editor),
        program_(editor.program()),
        region_(region),
        built_(built),
        out_(out),
        banks_(region.items.front().banks) {
    std::vector<uint32_t> order;
    for (const Line& line : built.lines)
      if (line.item->isWork()) order.push_back(line.node);
    unmoved_ = findUnmoved(order, region.graph.size());
    unmoved_.back() = true;
    leadStart_.push_back(0);
    for (size_t at = 0; at < region.items.size(); ++at)
      if (region.items[at].isWork()) leadStart_.push_back(at + 1);
    leadStart_.push_back(region.items.size() + 1);
    unusedFrom_ = leadStart_;
  }

  void run() {
    uint32_t placed = 0;
    for (size_t at = 0; at < built_.lines.size(); ++at) {
      const Line& line = built_.lines[at];
      copyLabels(placed);
      if (at == 0 || built_.lines[at - 1].node != line.node) copyBarriers(line.node);
      line.item->isWork() ? addWork(at, placed++) : addFiller(line);
      out_.back().banks = banks_;
      if (line.item->isAny({Trait::SetBanks, Trait::Setreg}) && program_.target.has(Feature::VgprBanks))
        banks_ = banksAfter(*line.item, banks_).value_or(0);
    }
    copyLabels(kNone);
    const uint32_t end = region_.graph.size() - 1;
    if (built_.lines.empty() || built_.lines.back().node != end) copyBarriers(end);
  }

 private:
  /// A passive label stays behind as many working instructions as it was.
  void copyLabels(uint32_t placed) {
    const size_t end = placed == kNone ? region_.items.size() : leadStart_[placed + 1] - 1;
    for (; nextLabel_ < end; ++nextLabel_)
      if (region_.items[nextLabel_].kind == ItemKind::Label)
        out_.emplace_back(region_.items[nextLabel_]).banks = banks_;
  }

  /// A `sched_barrier` stays before the instruction that it was before.
  void copyBarriers(uint32_t node) {
    for (size_t at = leadStart_[node]; at + 1 < leadStart_[node + 1]; ++at)
      if (isPartialBarrier(region_.items[at])) out_.emplace_back(region_.items[at]).banks = banks_;
  }

  void addWork(size_t at, uint32_t position) {
    const Line& line = built_.lines[at];
    Instruction& item = out_.emplace_back(*line.item);
    if (unmoved_[line.node] || item.statement == kNone) return;
    const auto nearby =
        std::span(built_.lines).subspan(at - std::min<size_t>(at, 4), std::min<size_t>(at, 4));
    const bool besideMatrix =
        std::ranges::any_of(nearby, [](const Line& before) { return before.item->is(Trait::Matrix); });
    item.note = editor_.addNote(fmt::format("moved from line {}: {}", topLevelLine(program_, item.statement),
                                            purposeOfMove(item, position < line.node, besideMatrix)));
  }

  [[nodiscard]] std::string explain(const Line& line) const {
    if (line.cause.rule != nullptr) return explainFiller(program_, line.cause);
    if (line.item->is(Trait::SetBanks)) return "banks for the instructions that follow";
    if (line.item->is(Trait::Clause)) return "keeps the loads that follow together";
    if (line.item->is(Trait::DelayAlu)) return "lets other waves use the VALU during a stall";
    if (line.promised == nullptr) return "finishes operations from before this block, as the input does";
    return fmt::format("finishes {}, which later code counts on",
                       describeInstruction(program_, *line.promised));
  }

  void addFiller(const Line& line) {
    const size_t end = unmoved_[line.node] ? leadStart_[line.node + 1] - 1 : 0;
    size_t& from = unusedFrom_[line.node];
    for (const bool exact : {true, false}) {
      for (size_t at = from; at < end; ++at) {
        const Instruction& written = region_.items[at];
        if (!sameKind(written, *line.item) || (exact && !sameMeaning(written, *line.item))) continue;
        from = at + 1;
        Instruction& kept = out_.emplace_back(written);
        if (exact) return;
        kept.waits = line.item->waits;
        kept.imm = line.item->imm;
        return editor_.finishFiller(kept, explain(line));
      }
    }
    Instruction& fresh = out_.emplace_back(*line.item);
    if (fresh.id == kNone) editor_.finishFiller(fresh, explain(line));
  }

  Editor& editor_;
  const Program& program_;
  const Region& region_;
  const BuiltRegion& built_;
  std::vector<Instruction>& out_;
  uint8_t banks_;
  std::vector<bool> unmoved_;
  std::vector<size_t> leadStart_;   // by node: where the fillers before it start in the input
  std::vector<size_t> unusedFrom_;  // by node: the first of those that is not yet spoken for
  size_t nextLabel_ = 0;
};

}  // namespace

void commitRegion(Editor& editor, const Region& region, const BuiltRegion& built,
                  std::vector<Instruction>& out) {
  Committer(editor, region, built, out).run();
}

}  // namespace asmopt
