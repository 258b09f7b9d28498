#include "verify/validate/effects.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/intent.h"
#include "verify/validate/memory/queues.h"

namespace asmopt::validator {
namespace {

using Objection = std::pair<std::string_view, std::string_view>;  // a rule and a reason

bool shareCounter(const Outline& outline, const Instruction& one, const Instruction& other) {
  std::array<std::vector<Ticket>, 2> tickets;
  addTickets(outline, one, tickets[0]);
  addTickets(outline, other, tickets[1]);
  const auto counterOf = [](const Ticket& ticket) { return ticket.queue.counter; };
  return std::ranges::find_first_of(tickets[0], tickets[1], {}, counterOf, counterOf) != tickets[0].end();
}

/// Why a memory access must not get ahead of an earlier one; empty if it may.
Objection objectionOfMemory(const Outline& outline, Stretch::Effect earlier, Stretch::Effect later,
                            const KernelFacts& facts) {
  const Accesses passed = accessesOf(*earlier.item);
  const Accesses own = accessesOf(*later.item);
  const Concern concern = orderConcernOf(own, facts);
  if (passed.hasAny(concern.always) ||
      (passed.hasAny(concern.inSameBuffer) &&
       !LdsName::of(*earlier.item, earlier.pass == later.pass).isApartFrom(LdsName::of(*later.item))))
    return (passed | own).hasAny({Access::Barrier, Access::Priority})
               ? Objection("barrier-order", "this access must stay on its side")
               : Objection("memory-order", "both may touch the same bytes");
  if (passed.hasAny(flagOrderConcernOf(own, facts).always))
    return {"memory-order", "one of them may be an acquire or a release"};
  // Where s_setvskip may skip an operation, each wait is held. It then finishes the same operations,
  // whichever are skipped, if those of each counter keep their order.
  if (later.item->mode.countsInDoubt && shareCounter(outline, *earlier.item, *later.item))
    return {"wait-vskip", "a later count may depend on their order"};
  return {};
}

}  // namespace

bool hasEffect(const Instruction& item) {
  using enum Trait;
  constexpr Traits kEffects{Load,        Store,     Barrier, SetPriority, Getreg, GetPc, ScalarResultLate,
                            AsyncArrive, ScaleLoad, PermPk16};
  return !item.isAny({Valu, Salu, Ds}) || item.isAny(kEffects) || isFenceByKind(item) || item.glued ||
         item.sync != 0 || item.target != kNone;
}

void EffectList::add(Stretch::Effect effect, Term call, Term result) {
  const Instruction& item = *effect.item;
  const bool isFence = isPartialBarrier(item)
                           ? item.pinned
                           : isFenceByKind(item) || item.inlineAsm || pairing_.before.isHeld(item);
  stretch_.effects.push_back(effect);
  entries_.push_back({call, result, isFence, !hasEffect(item)});
}

size_t EffectList::find(const Instruction& item, Term call) const {
  const Instruction* partner = rules_.samePlaces ? pairing_.partnerOf(item) : nullptr;
  const bool shareLines = pairing_.before.program.source == pairing_.after.program.source;
  size_t found = entries_.size();
  for (size_t index = first_; index < entries_.size(); ++index) {
    const Instruction& original = *stretch_.effects[index].item;
    // Of two loads from one address, its line or else its registers tell which it is, unless something parts
    // them.
    if (found < index && !entries_[index].isDone && original.isAny({Trait::Barrier, Trait::Store})) break;
    if (entries_[index].isDone || (partner != nullptr ? &original != partner : entries_[index].call != call))
      continue;
    if (partner != nullptr ||
        (shareLines ? original.statement == item.statement : sameOperation(original, item)))
      return index;
    found = std::min(found, index);
  }
  return found;
}

void EffectList::checkCrossing(const Instruction& item, size_t earlier, size_t later) {
  const Instruction& first = *stretch_.effects[earlier].item;
  const Instruction& second = *stretch_.effects[later].item;
  const bool arePure = entries_[earlier].isPure || entries_[later].isPure;
  const auto holds = [arePure](const Instruction& fence, const Instruction& other) {
    return isPartialBarrier(fence) ? !other.isInstruction() || !mayCross(other, fence)
                                   : !arePure && (fence.glued || fence.sync != 0 || fence.is(Trait::Getreg));
  };
  Objection objection;
  if (earlier == first_ && !pairing_.before.isWork(first)) return requireDone(item);
  if (entries_[earlier].isFence || entries_[later].isFence || holds(first, second) || holds(second, first))
    objection = {"fence", "nothing may move across a fence, or code that is left alone"};
  else if (!arePure)
    objection = objectionOfMemory(pairing_.before, stretch_.effects[earlier], stretch_.effects[later],
                                  rules_.kernels[stretch_.effects[later].block->function]);
  if (!objection.first.empty())
    pairing_.reject(objection.first, item,
                    fmt::format("now comes before the original's {}; {}",
                                quotedWithLine(pairing_.before, first), objection.second));
}

void EffectList::finish(size_t index) {
  entries_[index].isDone = true;
  while (first_ < entries_.size() && entries_[first_].isDone) ++first_;
}

Term EffectList::take(const Instruction& item, Term call) {
  const size_t index = find(item, call);
  if (index == entries_.size()) {
    const Instruction* like = nullptr;
    for (size_t at = entries_.size(); at-- > first_;)
      if (!entries_[at].isDone && stretch_.effects[at].item->signature == item.signature)
        like = stretch_.effects[at].item;
    if (hasEffect(item))
      pairing_.reject(
          "same-values", &item, like,
          fmt::format(fmt::runtime(like != nullptr ? "{} gets other values than in the original"
                                                   : "the original does not run {} by this point"),
                      quoted(pairing_.after, item)));
    return call;
  }
  pairing_.pair(item, *stretch_.effects[index].item);
  if (entries_[index].call != call)
    pairing_.reject("same-values", item, "gets other values than in the original");
  for (size_t earlier = first_; earlier < index && pairing_.findings.empty(); ++earlier)
    if (!entries_[earlier].isDone) checkCrossing(item, earlier, index);
  finish(index);
  // Code that is not understood may have started a load into any register, which makes all work an anchor.
  if (!entries_[index].isPure || item.is(Trait::Ds) || pairing_.before.hasOpaque)
    stretch_.after.push_back({&item, static_cast<uint32_t>(index)});
  return entries_[index].result;
}

void EffectList::offer(const Instruction& padding) {
  if (first_ == entries_.size()) return;
  const Instruction& due = *stretch_.effects[first_].item;
  if (!pairing_.before.isWork(due) && standsFor(padding, due)) finish(first_);
}

void EffectList::close(std::vector<Term>& state) {
  for (size_t index = first_; index < entries_.size(); ++index) {
    if (entries_[index].isDone) continue;
    stretch_.backlog.push_back(static_cast<uint32_t>(index));
    state.insert(state.end(), {entries_[index].call, entries_[index].result});
  }
}

void EffectList::requireDone(const Instruction& place) {
  if (first_ == entries_.size()) return;
  const Instruction& lost = *stretch_.effects[first_].item;
  const std::string code = quoted(pairing_.before, lost);
  if (pairing_.before.isWork(lost))
    return pairing_.reject("same-values", &place, &lost, "the code ends without having run " + code);
  pairing_.reject("kept-padding", &place, &lost,
                  fmt::format("{} is gone or has changed; {}", code,
                              lost.pinned       ? "it is to be left alone"
                              : lost.isFiller() ? "no rule could rebuild it"
                                                : "it sets the scheduling mode"));
}

}  // namespace asmopt::validator
