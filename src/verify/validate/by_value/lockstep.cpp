#include "verify/validate/by_value/lockstep.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "ir/intent.h"
#include "verify/validate/by_value/machine.h"
#include "verify/validate/concerns.h"

namespace asmopt::validator {
namespace {

constexpr std::string_view kValuesRule = "same-values";
constexpr std::string_view kGraphRule = "same-graph";
constexpr int kMostVisits = 200;
constexpr size_t kMostBacklogsPerPlace = 16;

/// The items from a kernel's entry to the next one's.
std::span<const Instruction> itemsOfKernel(const Outline& outline, uint32_t entry) {
  const std::vector<Block>& blocks = outline.cfg.blocks;
  uint32_t last = entry;
  while (last + 1 < blocks.size() && blocks[last + 1].function == blocks[entry].function) ++last;
  return std::span(outline.program.items)
      .subspan(blocks[entry].begin, blocks[last].end - blocks[entry].begin);
}

bool isAlignment(const Outline& outline, const Instruction& item) {
  return item.kind == ItemKind::Boundary &&
         codeText(outline.program, item).find("align") != std::string::npos;
}

/// Where one program has stopped.
struct Stop {
  const Instruction* item = nullptr;
  Term condition = 0;
  std::vector<uint32_t> next;  // blocks: if the condition is set, and if it is clear
};

class KernelComparison {
 public:
  KernelComparison(Pairing& pairing, uint32_t oldEntry, uint32_t newEntry, const KernelFacts& facts,
                   bool addsConstants)
      : pairing_(pairing),
        facts_(facts),
        cells_(itemsOfKernel(pairing.before, oldEntry), itemsOfKernel(pairing.after, newEntry)),
        before_(pairing.before, itemsOfKernel(pairing.before, oldEntry), cells_, terms_, addsConstants),
        after_(pairing.after, itemsOfKernel(pairing.after, newEntry), cells_, terms_, addsConstants) {
    std::vector<Term> start(4 * cells_.count());
    for (size_t cell = 0; cell < cells_.count(); ++cell)
      start[2 * cell] = start[2 * cell + 1] = start[2 * (cells_.count() + cell)] =
          start[2 * (cells_.count() + cell) + 1] = terms_.symbol();
    arrive({oldEntry, newEntry, {}}, start);
  }

  struct Objection {
    std::string_view rule;
    const Instruction* place;
    const Instruction* original;
    std::string message;
  };

  /// Returns the first difference in values. If there is none, it goes on to the promises.
  std::optional<Objection> run() {
    while (!waiting_.empty() && !failed_) visit(waiting_.extract(waiting_.begin()).value().second);
    if (!failed_) checkPromisesAlong(pairing_, stretches_, facts_);
    return failed_;
  }

 private:
  struct Key {
    uint32_t oldBlock;
    uint32_t newBlock;
    std::vector<std::pair<const Instruction*, uint32_t>> backlog;

    auto operator<=>(const Key&) const = default;
  };
  struct Place {
    const Key* key;
    std::vector<Term> state;    // both machines, then each effect of the backlog with its result
    std::vector<Term> symbols;  // that stand for what differs between arrivals
    int visits = 0;
  };
  struct Pending {
    Term call;
    Term result;
    bool isDone = false;
  };

  void reject(std::string_view rule, const Instruction* place, const Instruction* original,
              std::string message) {
    if (!failed_) failed_ = {rule, place, original, std::move(message)};
  }

  uint32_t arrive(Key key, const std::vector<Term>& state) {
    const auto [known, isNew] = indices_.try_emplace(std::move(key), static_cast<uint32_t>(places_.size()));
    const uint32_t index = known->second;
    if (isNew) {
      places_.push_back({&known->first, state});
      stretches_.emplace_back();
    } else if (Place& place = places_[index]; terms_.covers(place.state, place.symbols, state)) {
      return index;
    } else {
      place.state = terms_.generalize(place.state, state, place.symbols);
    }
    const Block& block = pairing_.after.cfg.blocks[known->first.newBlock];
    if (++places_[index].visits > kMostVisits ||
        (isNew && ++backlogs_[{known->first.oldBlock, known->first.newBlock}] > kMostBacklogsPerPlace))
      reject(kValuesRule, &pairing_.after.program.items[block.begin], nullptr,
             "each trip leaves more of the original's work undone here");
    waiting_.emplace(std::pair(known->first.oldBlock, known->first.newBlock), index);
    return index;
  }

  Stop walk(const Outline& outline, Machine& machine, uint32_t block, std::vector<Stretch::Step>& steps,
            const Machine::Effects& effects) {
    const uint32_t function = outline.cfg.blocks[block].function;
    for (size_t length = 0;
         length <= outline.cfg.blocks.size() && outline.cfg.blocks[block].function == function; ++length) {
      const Block& own = outline.cfg.blocks[block];
      machine.startBlock();
      pass_ += &outline == &pairing_.before ? 1 : 0;
      for (const Instruction& item : itemsOf(outline.program, own)) {
        const size_t count = steps.size();
        if (outline.partOf(item) == Part::Filler) notePadding(outline, item);
        if (outline.partOf(item) == Part::Work && !item.is(Trait::Branch) && !isAlignment(outline, item))
          machine.run(item, effects);
        if (steps.size() == count && item.isAny({Trait::Wait, Trait::Vmem, Trait::Ds, Trait::Smem}))
          steps.push_back({&item});
        if (failed_) return {};
      }
      const Instruction& last = outline.program.items[own.end - 1];
      if (own.successors.empty()) return {&last};
      if (last.is(Trait::Conditional)) {
        Stop stop{&last, machine.conditionOf(last), {own.successors.front(), own.successors.back()}};
        if (!last.is(Trait::BranchOnSet)) std::swap(stop.next.front(), stop.next.back());
        return stop;
      }
      block = own.successors.front();
    }
    reject(kGraphRule, &pairing_.after.program.items.back(), nullptr,
           "a kernel that loops without a test, or runs into another, cannot be compared by value");
    return {};
  }

  /// Padding that the original's author meant is an effect, and any equal filler of the result may stand for
  /// it.
  void notePadding(const Outline& outline, const Instruction& filler) {
    if (&outline == &pairing_.before) {
      if (outline.deliberate[outline.positionOf(filler)] || filler.pinned)
        addEffect(filler, terms_.apply(filler.signature));
    } else if (first_ < pending_.size() && pending_[first_].call == terms_.apply(filler.signature)) {
      takeEffect(filler, pending_[first_].call);
    }
  }

  Term addEffect(const Instruction& item, Term call) {
    stretch_.before.push_back({&item, static_cast<uint32_t>(pending_.size())});
    stretch_.effects.push_back({&item, pass_});
    return pending_.emplace_back(Pending{call, terms_.symbol()}).result;
  }

  /// Why `later` must not get ahead of `earlier`; empty if it may.
  [[nodiscard]] std::pair<std::string_view, std::string_view> objection(Stretch::Effect earlier,
                                                                        Stretch::Effect later) const {
    const Instruction& first = *earlier.item;
    const Instruction& second = *later.item;
    const auto holds = [](const Instruction& fence, const Instruction& other) {
      return isPartialBarrier(fence) ? !other.isInstruction() || !mayCross(other, fence)
                                     : isFence(fence) || fence.isFiller() || fence.glued || fence.sync != 0 ||
                                           fence.is(Trait::Getreg);
    };
    if (holds(first, second) || holds(second, first))
      return {"fence", "nothing may move across a fence, or code that is left alone"};
    const Accesses passed = accessesOf(first);
    const Accesses own = accessesOf(second);
    const Concern concern = orderConcernOf(own, {});
    if (passed.hasAny(concern.always) ||
        (passed.hasAny(concern.inSameBuffer) && !areApart(first, second, earlier.pass == later.pass)))
      return (passed | own).hasAny({Access::Barrier, Access::Priority})
                 ? std::pair("barrier-order", "this access must stay on its side")
                 : std::pair("memory-order", "both may touch the same bytes");
    if (passed.hasAny(flagOrderConcernOf(own, facts_).always))
      return {"memory-order", "one of them may be an acquire or a release"};
    return {};
  }

  Term takeEffect(const Instruction& item, Term call) {
    size_t index = first_;
    while (index < pending_.size() && (pending_[index].isDone || pending_[index].call != call)) ++index;
    if (index == pending_.size()) {
      if (hasEffect(item)) rejectUnmatched(item);
      return call;
    }
    for (size_t earlier = first_; earlier < index; ++earlier) {
      if (pending_[earlier].isDone) continue;
      if (const auto [rule, why] = objection(stretch_.effects[earlier], stretch_.effects[index]);
          !rule.empty())
        reject(rule, &item, stretch_.effects[index].item,
               fmt::format("{} now comes before the original's {}; {}", quoted(pairing_.after, item),
                           quotedWithLine(pairing_.before, *stretch_.effects[earlier].item), why));
    }
    pending_[index].isDone = true;
    while (first_ < pending_.size() && pending_[first_].isDone) ++first_;
    stretch_.after.push_back({&item, static_cast<uint32_t>(index)});
    return pending_[index].result;
  }

  void rejectUnmatched(const Instruction& item) {
    const Instruction* like = nullptr;
    for (size_t index = pending_.size(); index-- > first_;)
      if (!pending_[index].isDone && stretch_.effects[index].item->signature == item.signature)
        like = stretch_.effects[index].item;
    reject(kValuesRule, &item, like,
           fmt::format(fmt::runtime(like != nullptr ? "{} gets other values than in the original"
                                                    : "the original does not run {} by this point"),
                       quoted(pairing_.after, item)));
  }

  void finish(const Stop& old, const Stop& now) {
    if (first_ < pending_.size())
      return reject(kValuesRule, now.item, stretch_.effects[first_].item,
                    fmt::format("the code ends without having run {}",
                                quoted(pairing_.before, *stretch_.effects[first_].item)));
    stretch_.runsOn = !old.item->is(Trait::End);
    for (size_t cell = 0; stretch_.runsOn && cell < cells_.count(); ++cell)
      if (before_.wholeOf(cell, *old.item) != after_.wholeOf(cell, *now.item))
        return reject(kValuesRule, now.item, old.item, "the code ends with other values in its registers");
  }

  void visit(uint32_t index) {
    const Key& key = *places_[index].key;
    std::vector<Term> state = places_[index].state;
    const size_t half = 2 * cells_.count();
    stretch_ = {};
    pending_.clear();
    first_ = 0;
    pass_ = 0;
    for (const auto& [item, pass] : key.backlog) {
      stretch_.effects.push_back({item, pass_ = pass});
      const size_t at = 2 * (half + pending_.size());
      pending_.push_back({state[at], state[at + 1]});
    }
    state.resize(2 * half);
    before_.use(std::span(state).first(half));
    after_.use(std::span(state).last(half));
    const Stop old = walk(pairing_.before, before_, key.oldBlock, stretch_.before,
                          std::bind_front(&KernelComparison::addEffect, this));
    const Stop now = walk(pairing_.after, after_, key.newBlock, stretch_.after,
                          std::bind_front(&KernelComparison::takeEffect, this));
    if (failed_) return;
    if (old.next.size() != now.next.size() || old.condition != now.condition)
      return reject(
          kGraphRule, now.item, old.item,
          fmt::format("{} does not decide as the original does", quoted(pairing_.after, *now.item)));
    if (old.next.empty()) finish(old, now);

    Key next{};
    for (size_t at = first_; at < pending_.size(); ++at) {
      if (pending_[at].isDone) continue;
      const bool isNewPass = !next.backlog.empty() &&
                             stretch_.effects[stretch_.backlog.back()].pass != stretch_.effects[at].pass;
      next.backlog.emplace_back(stretch_.effects[at].item,
                                next.backlog.empty() ? 0 : next.backlog.back().second + (isNewPass ? 1 : 0));
      stretch_.backlog.push_back(static_cast<uint32_t>(at));
      state.insert(state.end(), {pending_[at].call, pending_[at].result});
    }
    for (size_t way = 0; way < old.next.size(); ++way)
      stretch_.next.push_back(arrive({old.next[way], now.next[way], next.backlog}, state));
    stretches_[index] = std::move(stretch_);
  }

  Pairing& pairing_;
  const KernelFacts& facts_;
  Terms terms_;
  Cells cells_;
  Machine before_;
  Machine after_;
  std::map<Key, uint32_t> indices_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> backlogs_;
  std::vector<Place> places_;
  std::vector<Stretch> stretches_;                                        // by place
  std::set<std::pair<std::pair<uint32_t, uint32_t>, uint32_t>> waiting_;  // in text order
  std::optional<Objection> failed_;

  Stretch stretch_;
  std::vector<Pending> pending_;  // by effect
  size_t first_ = 0;              // that is not done
  uint32_t pass_ = 0;
};

std::vector<uint32_t> entriesOf(const Outline& outline) {
  std::vector<uint32_t> entries;
  for (uint32_t block = 0; block < outline.cfg.blocks.size(); ++block)
    if (outline.cfg.blocks[block].function == block) entries.push_back(block);
  return entries;
}

bool areIdentical(const Pairing& pairing, std::span<const Instruction> one,
                  std::span<const Instruction> other) {
  const auto targetOf = [](const Outline& outline, const Instruction& item) {
    if (item.target == kNone || item.kind == ItemKind::Exchange)
      return std::pair(std::string_view(), int64_t{0});
    const Label& label = outline.program.labels[item.target];
    if (!label.madeUp) return std::pair(std::string_view(label.name), int64_t{0});
    return std::pair(std::string_view(), int64_t{outline.cfg.blockOfLabel[item.target]} -
                                             outline.cfg.blockAt(outline.positionOf(item)));
  };
  return std::ranges::equal(one, other, [&](const Instruction& left, const Instruction& right) {
    return sameOperation(left, right) && targetOf(pairing.before, left) == targetOf(pairing.after, right) &&
           (left.kind != ItemKind::Opaque ||
            codeText(pairing.before.program, left) == codeText(pairing.after.program, right));
  });
}

bool isOutOfSight(const Instruction& item) {
  return item.kind == ItemKind::Opaque || item.kind == ItemKind::Exchange ||
         item.isAny({Trait::Call, Trait::Jump, Trait::ResizesVgprs}) || item.inSubroutine ||
         item.mode.skipsVectors || item.mode.countsInDoubt;
}

}  // namespace

void compareKernels(Pairing& pairing) {
  const std::vector<uint32_t> oldEntries = entriesOf(pairing.before);
  const std::vector<uint32_t> newEntries = entriesOf(pairing.after);
  if (oldEntries.size() != newEntries.size())
    return pairing.reject(kGraphRule, nullptr, nullptr, "the two have not the same kernels and functions");
  const std::vector<KernelFacts> facts = findKernelFacts(pairing.before);
  for (size_t index = 0; index < oldEntries.size(); ++index) {
    const std::span<const Instruction> old = itemsOfKernel(pairing.before, oldEntries[index]);
    const std::span<const Instruction> now = itemsOfKernel(pairing.after, newEntries[index]);
    if (areIdentical(pairing, old, now)) continue;
    const bool isKernel = pairing.before.cfg.blocks[oldEntries[index]].entry == EntryKind::Kernel &&
                          pairing.after.cfg.blocks[newEntries[index]].entry == EntryKind::Kernel;
    if (!isKernel || std::ranges::any_of(old, isOutOfSight) || std::ranges::any_of(now, isOutOfSight)) {
      pairing.reject(kValuesRule, &now.front(), &old.front(),
                     "a function, or a kernel with calls, s_setvskip, s_alloc_vgpr or code that is not "
                     "analysed, cannot be "
                     "compared by value");
      continue;
    }
    const auto compare = [&](bool addsConstants) {
      return KernelComparison(pairing, oldEntries[index], newEntries[index], facts[oldEntries[index]],
                              addsConstants)
          .run();
    };
    // Adding constants up hides which of two equal addresses is which, so it is only the second attempt.
    if (const auto objection = compare(false); objection && compare(true))
      pairing.reject(objection->rule, objection->place, objection->original, objection->message);
  }
}

}  // namespace asmopt::validator
