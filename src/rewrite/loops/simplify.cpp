// A change is tried in place, and taken back unless the whole body still has an order.
#include "rewrite/loops/simplify.h"

#include <ranges>
#include <set>

#include "rewrite/loops/groups.h"

namespace asmopt::loops {
namespace {

constexpr int kMostRounds = 4;

std::vector<uint32_t> countReaders(const LoopBody& body) {
  std::vector<uint32_t> readers(body.values.size());
  forEachRef(body, [&readers](const Ref& ref) { ++readers[ref.value]; });
  return readers;
}

bool isPure(const Op& op) {
  return op.span == kNone && !op.mustStay && op.item->isAny({Trait::Valu, Trait::Salu}) &&
         !op.item->isAny({Trait::Barrier, Trait::SetPriority, Trait::Matrix});
}

bool inOneSlot(const Value& one, const Value& other) {
  return one.group == other.group && one.offset == other.offset;
}

/// What a step may have to take back.
class Attempt {
 public:
  explicit Attempt(LoopBody& body)
      : body_(body), fates_(body.fates), values_(body.values), groups_(body.groups) {}

  void redirect(Ref& ref, Ref to) {
    refs_.emplace_back(&ref, ref);
    ref = to;
  }
  bool keepIf(bool works) {
    if (works && hasOrder(body_)) return true;
    for (const auto& [ref, old] : std::views::reverse(refs_)) *ref = old;
    body_.fates = std::move(fates_);
    body_.values = std::move(values_);
    body_.groups = std::move(groups_);
    return false;
  }

 private:
  LoopBody& body_;
  std::vector<Fate> fates_;
  std::vector<Value> values_;
  std::vector<Group> groups_;
  std::vector<std::pair<Ref*, Ref>> refs_;
};

/// Whether every slot that the two groups would then share passes a value from one to the other. Any other
/// sharing would be a new false dependence.
bool onlyJoinsRelatives(const LoopBody& body, const Value& one, const Value& other) {
  if (one.group == other.group) return one.offset == other.offset;
  const int shift = one.offset - other.offset;
  std::set<int> taken;
  std::set<int> shared;
  for (const Value& value : body.values)
    if (value.group == one.group) taken.insert(value.offset);
  for (const Value& value : body.values)
    if (value.group == other.group && taken.contains(value.offset + shift))
      shared.insert(value.offset + shift);
  const auto offsetOf = [&](const Value& value) {
    return value.offset + (value.group == other.group ? shift : 0);
  };
  const auto isOurs = [&](const Value& value) {
    return value.group == one.group || value.group == other.group;
  };
  for (const Value& result : body.values) {
    if (!isOurs(result) || result.op == kNone) continue;
    for (const Port& port : body.ports[result.op])
      for (const Ref ref : port.reads)
        if (const Value& source = body.values[ref.value];
            isOurs(source) && source.group != result.group && offsetOf(source) == offsetOf(result))
          shared.erase(offsetOf(result));
  }
  return shared.empty();
}

class CopyRemover {
 public:
  CopyRemover(LoopBody& body, bool keepLoadsFree) : body_(body), keepLoadsFree_(keepLoadsFree) {}

  void run() {
    bool removed = true;
    for (int round = 0; round < kMostRounds && std::exchange(removed, false); ++round) {
      std::set<std::tuple<uint32_t, uint32_t, int>> tried;
      for (uint32_t op = 0; op < body_.size(); ++op) {
        if (!body_.op(op).isCopy || !body_.stays(op)) continue;
        const Value& result = body_.values[resultOf(op)];
        const Value& source = body_.values[sourceOf(op).value];
        if (tried.emplace(result.group, source.group, result.offset - source.offset).second)
          removed |= tryToRemove(op);
      }
    }
  }

 private:
  [[nodiscard]] uint32_t resultOf(uint32_t copy) const { return body_.ports[copy].front().writes.front(); }
  [[nodiscard]] Ref sourceOf(uint32_t copy) const { return body_.ports[copy].back().reads.front(); }

  bool tryToRemove(uint32_t copy) {
    const uint32_t source = sourceOf(copy).value;
    if (!onlyJoinsRelatives(body_, body_.values[source], body_.values[resultOf(copy)])) return false;
    Attempt attempt(body_);
    bool works = shareSlot(body_, source, resultOf(copy));
    const uint32_t group = body_.values[source].group;
    for (uint32_t op = 0; works && op < body_.size(); ++op) {
      if (!body_.op(op).isCopy || !body_.stays(op)) continue;
      const Value& result = body_.values[resultOf(op)];
      if (result.group == group && inOneSlot(result, body_.values[sourceOf(op).value]))
        works = forward(op, attempt);
    }
    return attempt.keepIf(works);
  }

  bool forward(uint32_t copy, Attempt& attempt) {
    const uint32_t result = resultOf(copy);
    Ref source = sourceOf(copy);
    Value& lost = body_.values[result];
    Value& kept = body_.values[source.value];
    body_.fates[copy] = Fate::Removed;
    const bool circles = source.value == result;  // it is only ever a copy of itself
    if (circles) {
      lost.op = kNone;
      lost.home = lost.entry;
    } else if (lost.entry != kNowhere) {
      // The first trip reads something else than the source there.
      if (kept.entry != kNowhere || body_.isInvariant(source.value)) return false;
      if (keepLoadsFree_ && body_.op(kept.op).item->is(Trait::Vmem)) return false;
      kept.entry = lost.entry;
    }
    if (!circles) lost.group = kNone;
    forEachRef(body_, [&](Ref& ref) {
      if (ref.value == result)
        attempt.redirect(ref,
                         {source.value, static_cast<uint8_t>(circles ? 0 : ref.tripsAgo + source.tripsAgo)});
    });
    return true;
  }

  LoopBody& body_;
  bool keepLoadsFree_;
};

}  // namespace

void removeCopies(LoopBody& body, bool keepLoadsFree) { CopyRemover(body, keepLoadsFree).run(); }

void tieAccumulators(LoopBody& body) {
  constexpr int kLeastWidth = 4;
  std::vector<uint32_t> readers = countReaders(body);
  // The code after the loop reads a value only where nothing updates it any more.
  for (const Exit& exit : body.exits) --readers[exit.ref.value];
  std::vector<std::pair<uint32_t, uint32_t>> ties;
  for (uint32_t op = 0; op < body.size(); ++op) {
    const Instruction& item = *body.op(op).item;
    const std::vector<Port>& ports = body.ports[op];
    if (!body.stays(op) || body.op(op).isCopy || !item.is(Trait::Valu) || ports.front().writes.empty())
      continue;
    const Value& result = body.values[ports.front().firstValue()];
    for (size_t at = 1; at < ports.size(); ++at) {
      const Value& source = body.values[ports[at].firstValue()];
      const bool isSum = item.is(Trait::Matrix) ? item.operands()[at].role == Role::MatrixC
                                                : body.groups[source.group].width >= kLeastWidth;
      const auto isUsedUp = [&](Ref ref) { return readers[ref.value] <= 1 && !body.isInvariant(ref.value); };
      if (isSum && source.offset == result.offset &&
          body.groups[source.group].width == body.groups[result.group].width &&
          std::ranges::all_of(ports[at].reads, isUsedUp))
        ties.emplace_back(ports[at].firstValue(), ports.front().firstValue());
    }
  }
  const auto tie = [&body](const auto& pair) {
    const Value& source = body.values[pair.first];
    const Value& result = body.values[pair.second];
    return source.group == result.group || !onlyJoinsRelatives(body, source, result) ||
           shareSlot(body, pair.first, pair.second);
  };
  if (Attempt all(body); all.keepIf(std::ranges::all_of(ties, tie))) return;
  for (const auto& pair : ties) {
    if (body.values[pair.first].group == body.values[pair.second].group) continue;
    Attempt one(body);
    one.keepIf(tie(pair));
  }
}

void removeDeadCode(LoopBody& body) {
  for (bool removed = true; std::exchange(removed, false);) {
    const std::vector<uint32_t> readers = countReaders(body);
    const auto isUnread = [&readers](const Port& port) {
      return std::ranges::all_of(port.writes, [&readers](uint32_t value) { return readers[value] == 0; });
    };
    for (uint32_t op = 0; op < body.size(); ++op) {
      if (!body.stays(op) || !isPure(body.op(op)) || !std::ranges::all_of(body.ports[op], isUnread)) continue;
      body.fates[op] = Fate::Removed;
      for (const Port& port : body.ports[op])
        for (const uint32_t value : port.writes) body.values[value].group = kNone;
      removed = true;
    }
  }
}

void hoistInvariants(LoopBody& body) {
  const Slots slots(body);
  std::vector<int> occupants(slots.count());
  for (const Value& value : body.values)
    if (value.group != kNone) ++occupants[slots.of(value)];
  const auto hasOwnSlot = [&](uint32_t index) {
    const Value& value = body.values[index];
    return occupants[slots.of(value)] == 1 && value.entry == kNowhere && !body.groups[value.group].pinned;
  };
  const auto isFree = [&](const Port& port) {
    return std::ranges::all_of(port.writes, hasOwnSlot) &&
           std::ranges::all_of(port.reads, [&body](Ref ref) { return body.isInvariant(ref.value); });
  };
  for (uint32_t op = 0; op < body.size(); ++op)
    if (body.stays(op) && isPure(body.op(op)) && std::ranges::all_of(body.ports[op], isFree))
      body.fates[op] = Fate::Hoisted;
}

}  // namespace asmopt::loops
