// Shows that the result is no worse than the original where waits and hazards are concerned. Each gap of
// the result must be one of the original's, between the same two instructions, and no shorter than it was.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <tuple>

#include "analysis/hardware/gaps.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

/// The fewest issue slots between two instructions of one program, over all paths.
class Distances {
 public:
  Distances(const Pairing& pairing, const Outline& outline, Landing Edge::* side)
      : pairing_(pairing), outline_(outline), side_(side), slotsBefore_{0} {
    slotsBefore_.reserve(outline.program.items.size() + 1);
    for (const Instruction& item : outline.program.items)
      slotsBefore_.push_back(slotsBefore_.back() + outline.issueSlotsOf(item));
  }

  /// Asking for producers in text order keeps this cheap.
  uint32_t between(uint32_t producerWork, uint32_t consumerWork) {
    const uint32_t from = outline_.work[producerWork];
    const uint32_t to = outline_.work[consumerWork];
    const uint32_t first = outline_.cfg.blockAt(from);
    const uint32_t last = outline_.cfg.blockAt(to);
    if (first == last && from < to) return slotsBefore_[to] - slotsBefore_[from + 1];
    const uint32_t way = toStartOf(outline_.landings[first].node, outline_.landings[last].node);
    if (way == kNone) return kNone;
    return slotsBefore_[outline_.cfg.blocks[first].end] - slotsBefore_[from + 1] + way + slotsBefore_[to] -
           slotsBefore_[outline_.cfg.blocks[last].begin];
  }

 private:
  /// Dijkstra's search from the end of `source`, which goes only as far as it is asked to.
  uint32_t toStartOf(uint32_t source, uint32_t goal) {
    if (source != source_) {
      source_ = source;
      settled_.clear();
      frontier_ = {};
      leave(source, 0);
    }
    while (!settled_.contains(goal)) {
      if (frontier_.empty()) return kNone;
      const auto [slots, node] = frontier_.top();
      frontier_.pop();
      if (settled_.emplace(node, slots).second) leave(node, slots + lengthOf(node));
    }
    return settled_.at(goal);
  }

  void leave(uint32_t node, uint32_t slots) {
    // A path that entered a subroutine must not leave it for another caller; the edge past its call stands
    // in.
    if (node >= outline_.nodes.size() && !outline_.blockOf(outline_.nodes[source_]).inSubroutine) return;
    for (const Edge& edge : pairing_.edges[node])
      frontier_.emplace(slots + (edge.*side_).issueSlots, edge.to);
  }

  [[nodiscard]] uint32_t lengthOf(uint32_t node) const {
    if (node >= outline_.nodes.size()) return 0;
    const Block& block = outline_.blockOf(outline_.nodes[node]);
    return slotsBefore_[block.end] - slotsBefore_[block.begin];
  }

  using Reached = std::pair<uint32_t, uint32_t>;  // slots, node

  const Pairing& pairing_;
  const Outline& outline_;
  Landing Edge::* side_;
  std::vector<uint32_t> slotsBefore_;  // by position
  uint32_t source_ = kNone;
  std::map<uint32_t, uint32_t> settled_;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> frontier_;
};

/// A gap, with its two ends as indices in the original's work. Padding stands for the work behind it.
struct PlacedGap {
  uint32_t producer = kNone;
  uint32_t consumer = kNone;
  const Gap* gap = nullptr;
  bool endsAtPadding = false;

  /// Without the rule: which one names a gap, and whether a wait is offered for it, depends on its
  /// surroundings.
  [[nodiscard]] auto key() const {
    return std::tuple(producer, consumer, gap->remedy == Remedy::None ? Remedy::Wait : gap->remedy,
                      gap->counter);
  }
};

std::vector<PlacedGap> place(const Outline& outline, std::span<const Gap> gaps,
                             std::span<const uint32_t> toBefore) {
  const auto indexOf = [&](const Instruction* item) {
    if (item == nullptr) return kNone;
    const uint32_t index = outline.workFrom(outline.positionOf(*item));
    if (index == outline.work.size()) return kNone;
    return toBefore.empty() ? index : toBefore[index];
  };
  std::vector<PlacedGap> placed;
  placed.reserve(gaps.size());
  for (const Gap& gap : gaps) {
    const uint32_t work = outline.workFrom(outline.positionOf(*gap.consumer));
    const bool isWork = work < outline.work.size() && &outline.workItem(work) == gap.consumer;
    placed.push_back({indexOf(gap.producer), indexOf(gap.consumer), &gap, !isWork});
  }
  std::ranges::stable_sort(placed, {}, &PlacedGap::key);
  return placed;
}

bool isCountedInSlots(const Gap& gap) {
  return gap.remedy == Remedy::ScalarNops || gap.remedy == Remedy::VectorNops;
}

std::string describeNeed(const Gap& gap) {
  switch (gap.remedy) {
    case Remedy::Wait: return fmt::format("needs {}({})", counterName(gap.counter), gap.amount);
    case Remedy::ScalarNops: return fmt::format("is {} wait state(s) short", gap.amount);
    case Remedy::VectorNops: return fmt::format("is {} VALU slot(s) short", gap.amount);
    default: return "is not safe";
  }
}

class GapCheck {
 public:
  GapCheck(Pairing& pairing, const Policy& policy, Repairs repairs)
      : pairing_(pairing), policy_(policy), repairs_(policy.repair ? repairs : Repairs{}) {}

  void run(std::span<const Gap> gaps) {
    const std::vector<Gap> oldGaps = findGaps(pairing_.before.program, policy_);
    const std::vector<PlacedGap> known = place(pairing_.before, oldGaps, {});
    std::set<uint32_t> oldConsumers;
    std::set<uint32_t> producersBeforePadding;  // a move of a register to itself may come before other work
    for (const PlacedGap& old : known) {
      oldConsumers.insert(old.consumer);
      if (old.endsAtPadding) producersBeforePadding.insert(old.producer);
    }
    Distances oldDistances(pairing_, pairing_.before, &Edge::before);
    Distances newDistances(pairing_, pairing_.after, &Edge::after);

    for (const PlacedGap& placed : place(pairing_.after, gaps, pairing_.toBefore)) {
      if (pairing_.hasEnough()) return;
      const Gap& gap = *placed.gap;
      // Relying on counter capacity is safe, but nothing may start to.
      if (gap.harmless && (oldConsumers.contains(placed.consumer) ||
                           (placed.endsAtPadding && producersBeforePadding.contains(placed.producer))))
        continue;
      const auto same = std::ranges::equal_range(known, placed.key(), {}, &PlacedGap::key);
      if (same.empty() && wasHiddenByOverwrite(placed)) continue;
      const auto covers = [&](const PlacedGap& old) {
        return !old.gap->harmless && (!isCountedInSlots(gap) || old.gap->amount >= gap.amount);
      };
      if (std::ranges::none_of(same, covers)) {
        reject(gap, same.empty() ? "the original has no such gap" : "the original is less short");
      } else if (wasToBeRepaired(gap) && !same.front().gap->consumer->pinned) {
        reject(gap, "the repair of the original's gap is missing");
      } else if (gap.remedy == Remedy::Wait && placed.producer != kNone && placed.consumer != kNone) {
        const uint32_t was = oldDistances.between(placed.producer, placed.consumer);
        const uint32_t is =
            newDistances.between(pairing_.toAfter[placed.producer], pairing_.toAfter[placed.consumer]);
        if (is < was)
          reject(gap, fmt::format("the original lacks the wait too, but has {} issue slots there, not {}",
                                  was, is));
      }
    }
  }

 private:
  /// Where paths meet, LLVM takes an overwrite on one of them to end the replay of older operations on all
  /// (rule XC-VMEM). A wait on that path ends the excuse, and so shows a gap that the others always had.
  /// The passes close it, unless nothing may go before the instruction.
  bool wasHiddenByOverwrite(const PlacedGap& placed) {
    const Gap& gap = *placed.gap;
    if (gap.remedy != Remedy::Wait || gap.counter != Counter::X) return false;
    if (!gap.consumer->pinned && !gap.consumer->glued) return false;
    if (!unexcused_) {
      Policy strict = policy_;
      strict.overwriteEndsReplay = false;
      unexcused_ = findGaps(pairing_.before.program, strict);
    }
    return std::ranges::any_of(place(pairing_.before, *unexcused_, {}), [&](const PlacedGap& old) {
      return old.key() == placed.key() && (gap.harmless || !old.gap->harmless);
    });
  }

  [[nodiscard]] bool wasToBeRepaired(const Gap& gap) const {
    const Instruction& consumer = *gap.consumer;
    if (gap.remedy == Remedy::None || consumer.pinned || consumer.glued || !consumer.isInstruction())
      return false;
    for (const Instruction* end : {gap.consumer, gap.producer})
      if (end != nullptr && pairing_.after.program.allowedRules.contains(end->id)) return false;
    return gap.remedy == Remedy::Wait ? repairs_.waits : repairs_.waits && repairs_.nops;
  }

  void reject(const Gap& gap, std::string_view why) {
    if (!rejected_.insert(gap.producer != nullptr ? gap.producer : gap.consumer).second) return;
    const Outline& after = pairing_.after;
    const std::string cause = gap.producer != nullptr ? " after " + quotedWithLine(after, *gap.producer) : "";
    pairing_.reject(gap.rule->id, gap.consumer, pairing_.originalNear(*gap.consumer),
                    fmt::format("{} {}{}; {}", quoted(after, *gap.consumer), describeNeed(gap), cause, why));
  }

  Pairing& pairing_;
  const Policy& policy_;
  Repairs repairs_;
  std::optional<std::vector<Gap>> unexcused_;  // the original's, without rule XC-VMEM
  std::set<const Instruction*> rejected_;      // one finding for each cause
};

/// Under --memory-waits=auto, a kernel that had no wait is held to `lds` although it has waits by now.
void addGapsOfWaitFreeKernels(const Pairing& pairing, std::span<const KernelFacts> kernels, Policy policy,
                              std::vector<Gap>& gaps) {
  const Outline& before = pairing.before;
  const auto hadNoWait = [&](const Node& node) { return !kernels[before.blockOf(node).function].hasWait; };
  const auto usesLds = [&](const Node& node) {
    for (uint32_t index = node.begin; index < node.end; ++index)
      if (accessesOf(before.workItem(index)).hasAny(kLdsSide)) return true;
    return false;
  };
  if (std::ranges::none_of(before.nodes, [&](const Node& node) { return hadNoWait(node) && usesLds(node); }))
    return;
  const Outline& after = pairing.after;
  policy.memoryWaits = MemoryWaits::Lds;
  for (const Gap& gap : findGaps(after.program, policy)) {
    if (gap.producer == nullptr || !accessesOf(*gap.producer).hasAny(kLdsSide)) continue;
    if (gap.producer->is(Trait::Flat) && gap.counter != Counter::Lgkm && gap.counter != Counter::Ds) continue;
    const uint32_t node = after.landings[after.cfg.blockAt(after.positionOf(*gap.consumer))].node;
    if (node == kNone || !hadNoWait(before.nodes[node])) continue;
    const uint32_t producer = after.workFrom(after.positionOf(*gap.producer));
    const uint32_t consumer = after.workFrom(after.positionOf(*gap.consumer));
    const auto nameOf = [&](uint32_t work) { return LdsName::of(before.workItem(pairing.toBefore[work])); };
    const bool isApart = producer >= after.nodes[node].begin && producer < consumer &&
                         consumer < after.nodes[node].end && nameOf(producer).isApartFrom(nameOf(consumer));
    if (!isApart) gaps.push_back(gap);
  }
}

}  // namespace

void checkGaps(Pairing& pairing, std::span<const KernelFacts> kernels, const Policy& policy,
               Repairs repairs) {
  std::vector<Gap> gaps = findGaps(pairing.after.program, policy);
  if (policy.memoryWaits == MemoryWaits::Auto && policy.repair && repairs.waits)
    addGapsOfWaitFreeKernels(pairing, kernels, policy, gaps);
  // These only guess what the author meant. `checkPromises` holds the result to what the original does.
  std::erase_if(gaps,
                [](const Gap& gap) { return gap.doubt == Doubt::AliasGuess && gap.remedy == Remedy::None; });
  if (!gaps.empty()) GapCheck(pairing, policy, repairs).run(gaps);
}

}  // namespace asmopt::validator
