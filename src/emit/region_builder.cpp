#include "emit/region_builder.h"

#include <algorithm>

#include "emit/speed_hints.h"
#include "ir/fillers.h"
#include "ir/wave_modes.h"

namespace asmopt {
namespace {

/// What the input has directly before a node.
struct Lead {
  std::span<const Instruction> fillers;
  bool drainsReplay = false;
};

std::vector<Lead> findLeads(const Region& region) {
  std::vector<Lead> leads;
  size_t first = 0;
  for (size_t at = 0; at <= region.items.size() && leads.size() < region.graph.size(); ++at) {
    if (at < region.items.size() && !region.items[at].isWork()) continue;
    Lead& lead = leads.emplace_back(Lead{region.items.subspan(first, at - first)});
    lead.drainsReplay = std::ranges::any_of(
        lead.fillers, [](const Instruction& item) { return item.waits[Counter::X] == 0; });
    first = at + 1;
  }
  return leads;
}

class RegionBuilder {
 public:
  RegionBuilder(const Region& region, const Proposal& proposal, const Padder::Filter& staysOpen,
                HardwareState& state)
      : region_(region),
        graph_(region.graph),
        order_(proposal.order),
        state_(state),
        leads_(findLeads(region)),
        keeper_(graph_.size(), region.surroundings.backlog, region.program.target),
        early_(proposal.earlyWaits),
        banks_(region.items.front().banks),
        padder_(staysOpen) {
    built_.reordered = !std::ranges::is_sorted(order_);
    built_.lines.reserve(region.items.size() + 8);
    std::ranges::stable_sort(early_, {}, &EarlyWait::node);
    end_ = graph_.instruction(graph_.size() - 1);
    if (!end_.isInstruction()) {
      const Instruction& last = region.items.back();
      end_.banks = banksAfter(last, last.banks).value_or(0);
      end_.mode = last.mode;
    }
  }

  BuiltRegion build(const LookAhead& lookAhead) {
    for (size_t position = 0; position < order_.size();) {
      size_t end = position + 1;
      while (end < order_.size() && graph_.instruction(order_[end]).glued) ++end;
      placeGroup(position, end, end == order_.size() ? &lookAhead : nullptr);
      position = end;
    }
    if (region_.program.target.has(Feature::SpeedHints)) rebuildSpeedHints(region_, built_);
    return std::move(built_);
  }

 private:
  [[nodiscard]] const Instruction& facts(uint32_t node) const {
    return node + 1 == graph_.size() ? end_ : graph_.instruction(node);
  }

  /// Code after a branch or the end of the region, and any call or write of MODE, sees the whole setting.
  [[nodiscard]] BankNeed needOf(uint32_t node) const {
    const Instruction& instruction = facts(node);
    if (!instruction.isInstruction() || instruction.isAny({Trait::Branch, Trait::Jump, Trait::Call}))
      return {0xff, instruction.banks};
    return bankNeed(instruction);
  }

  /// The setting that serves the longest run of instructions from `position` on.
  [[nodiscard]] uint8_t banksFrom(size_t position) const {
    BankNeed run;
    for (; position < order_.size(); ++position) {
      const BankNeed need = needOf(order_[position]);
      if (run.conflictsWith(need)) break;
      run.add(need);
      if (facts(order_[position]).is(Trait::Setreg)) break;
    }
    return run.value;
  }

  void addHints(size_t position) {
    const uint32_t node = order_[position];
    if (!built_.reordered) {
      for (const Instruction& filler : leads_[node].fillers)
        if (isHint(filler)) group_.push_back(&filler);
      banks_ = facts(node).banks;
    } else if (region_.program.target.has(Feature::VgprBanks) && !needOf(node).metBy(banks_)) {
      const uint8_t next = banksFrom(position);
      group_.push_back(&built_.drafts.emplace_back(draftSetBanks(next, banks_, facts(node))));
      banks_ = next;
    }
  }

  void addPromises(uint32_t node, WaitCounts& counts) {
    const Instruction& instruction = graph_.instruction(node);
    const auto keep = [&](const Promise& promise) {
      const Counter counter = counterOf(promise.queue, region_.program.target);
      const uint8_t count = keeper_.countFor(promise, instruction);
      if (count >= counts[counter]) return;
      counts.set(counter, count);
      promised_[counter] = promise.producer == kNone ? nullptr : &graph_.instruction(promise.producer);
    };
    for (const Promise& promise : graph_.promises(node)) keep(promise);
    for (const EarlyWait& early : std::ranges::equal_range(early_, node, {}, &EarlyWait::node))
      keep(early.promise);
    // Rule XC-ATOM: the text does not show which accesses are volatile.
    if (leads_[node].drainsReplay && instruction.isAny({Trait::Atomic, Trait::Coherent}))
      counts.set(Counter::X, 0);
  }

  void flushPads(uint32_t node) {
    for (Pad& pad : pads_) {
      pad.filler.mode = facts(node).mode;
      BuiltRegion::Line& line = built_.lines.emplace_back(
          BuiltRegion::Line{&built_.drafts.emplace_back(pad.filler), node, pad.cause});
      if (!pad.filler.is(Trait::Wait)) continue;
      keeper_.wait(pad.filler.waits);
      for (const Counter counter : allOf<Counter>())
        if (pad.filler.waits.waitsOn(counter) && promised_[counter] != nullptr)
          line.promised = promised_[counter];
    }
    pads_.clear();
  }

  /// What the code after the region needs and cannot be given there goes before the region's end.
  void padForLookAhead(const LookAhead& lookAhead, const Instruction& end) {
    std::vector<Gap> gaps;
    lookAhead(state_, end, gaps);
    padder_.close(state_, gaps, end_, pads_);
  }

  void placeGroup(size_t begin, size_t end, const LookAhead* lookAhead) {
    const uint32_t head = order_[begin];
    WaitCounts promised;
    promised_ = {};
    group_.clear();
    nodeOfMember_.clear();
    for (size_t position = begin; position < end; ++position) {
      const uint32_t node = order_[position];
      addHints(position);
      addPromises(node, promised);
      group_.push_back(&graph_.instruction(node));
      nodeOfMember_.resize(group_.size(), node);
      if (graph_.instruction(node).is(Trait::Setreg) && region_.program.target.has(Feature::VgprBanks))
        banks_ = banksAfter(graph_.instruction(node), banks_).value_or(0);
    }
    padder_.pad(state_, group_, promised, pads_);
    if (lookAhead != nullptr) padForLookAhead(*lookAhead, *group_.back());
    flushPads(head);

    for (size_t at = 0; at < group_.size(); ++at) {
      const Instruction& member = *group_[at];
      if (!member.isInstruction()) continue;
      built_.lines.push_back({&member, nodeOfMember_[at]});
      state_.advance(member);
      if (member.isWork()) keeper_.issue(nodeOfMember_[at], member);
    }
  }

  const Region& region_;
  const DependenceGraph& graph_;
  const std::vector<uint32_t>& order_;
  HardwareState& state_;
  std::vector<Lead> leads_;
  PromiseKeeper keeper_;
  std::vector<EarlyWait> early_;
  uint8_t banks_;
  Instruction end_;  // the last node, with the wave state that holds there

  Padder padder_;
  std::vector<Pad> pads_;
  std::vector<const Instruction*> group_;
  std::vector<uint32_t> nodeOfMember_;
  EnumArray<Counter, const Instruction*> promised_{};
  BuiltRegion built_;
};

}  // namespace

Code BuiltRegion::code() const {
  Code items;
  items.reserve(lines.size());
  for (const Line& line : lines) items.push_back(line.item);
  return items;
}

BuiltRegion buildRegion(const Region& region, const Proposal& proposal, const LookAhead& lookAhead,
                        const Padder::Filter& staysOpen, HardwareState& state) {
  return RegionBuilder(region, proposal, staysOpen, state).build(lookAhead);
}

}  // namespace asmopt
