// The operations with effects are laid out over several trips, and the last trip is linked to all before it.
// A link that others imply is left out, which bit sets of each operation's ancestors tell.
#include "rewrite/loops/memory_order.h"

#include "analysis/memory/dependence_graph.h"
#include "analysis/memory/promises.h"
#include "ir/intent.h"

namespace asmopt::loops {
namespace {

constexpr size_t kLongestPromise = 5;  // trips
constexpr size_t kTrips = kLongestPromise + 1;

class Bits {
 public:
  explicit Bits(size_t count) : words_((count + 63) / 64) {}
  [[nodiscard]] bool has(size_t bit) const { return (words_[bit / 64] >> bit % 64 & 1U) != 0; }
  void add(size_t bit) { words_[bit / 64] |= uint64_t{1} << bit % 64; }
  void add(const Bits& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or{}); }

 private:
  std::vector<uint64_t> words_;
};

bool accessesMemory(const Instruction& op) { return op.isAny({Trait::Load, Trait::Store, Trait::Prefetch}); }
bool transfers(const Instruction& op) { return op.isAny({Trait::LdsFill, Trait::LdsDrain}); }
bool touchesLds(const Instruction& op) { return accessesLds(op) || transfers(op); }
bool isOrdered(const Instruction& op) { return op.isAny({Trait::Store, Trait::Coherent}); }

bool mayShare(const Instruction& one, const Instruction& other, bool samePass) {
  return samePass ? mayShareLdsInBlock(one, other) : mayShareLds(one, other);
}

bool conflictInMemory(const Instruction& first, const Instruction& second, bool samePass) {
  // The validator tells accesses of one kind apart by their order.
  if (first.signature == second.signature) return true;
  const auto both = [&](const auto& test) { return test(first) && test(second); };
  const auto writesLds = [](const Instruction& op) { return op.is(Trait::Store) || transfers(op); };
  if (both(touchesLds) && (writesLds(first) || writesLds(second)) &&
      (both(writesLds) || mayShare(first, second, samePass)))
    return true;
  const auto reachesGlobal = [](const Instruction& op) {
    return !op.isAny({Trait::Ds, Trait::Scratch}) || transfers(op);
  };
  const auto reachesScratch = [](const Instruction& op) { return op.isAny({Trait::Scratch, Trait::Buffer}); };
  return (isOrdered(first) || isOrdered(second)) && (both(reachesGlobal) || both(reachesScratch));
}

bool formHandshake(const Instruction& first, const Instruction& second, const Handshakes& handshakes) {
  return (handshakes.isFlag(first) && handshakes.isFlag(second)) ||
         (handshakes.acquires(first) && touchesOf(second).hasAny(handshakes.afterAcquire)) ||
         (handshakes.releases(second) && touchesOf(first).hasAny(handshakes.beforeRelease));
}

bool keepOrder(const Instruction& first, const Instruction& second, bool samePass, const Sharing& sharing) {
  // The validator follows both programs from branch to branch, and the result may lag but not lead.
  if (first.is(Trait::Branch)) return !second.is(Trait::Matrix);
  if (second.is(Trait::Branch)) return false;
  if (first.is(Trait::SetPriority) || second.is(Trait::SetPriority)) return true;
  const auto holds = [](const Instruction& barrier, const Instruction& op, Fact letsLoadsCross) {
    return op.is(Trait::Barrier) ||
           (accessesMemory(op) &&
            (staysAtBarriers(op) || (!op.is(Trait::Scratch) && !barrier.has(letsLoadsCross))));
  };
  if (first.is(Trait::Barrier)) return holds(first, second, Fact::LoadsMayRise);
  if (second.is(Trait::Barrier)) return holds(second, first, Fact::LoadsMaySink);
  return accessesMemory(first) && accessesMemory(second) &&
         (conflictInMemory(first, second, samePass) || formHandshake(first, second, sharing.handshakes));
}

class OrderFinder {
 public:
  OrderFinder(std::span<const Op> ops, const LoopSite& site, Target target)
      : ops_(ops), site_(site), target_(target), counts_(target) {
    const bool setsPriority =
        std::ranges::any_of(ops, [](const Op& op) { return op.item->is(Trait::SetPriority); });
    for (uint32_t index = 0; index < ops.size(); ++index) {
      const Instruction& item = *ops[index].item;
      if (accessesMemory(item) || item.isAny({Trait::Barrier, Trait::SetPriority, Trait::Ds}) ||
          (item.is(Trait::Branch) && index + 1 < ops.size()) || (setsPriority && item.is(Trait::Matrix)))
        effects_.push_back(index);
    }
  }

  std::vector<Dependence> run() {
    for (size_t trip = 0; trip < kTrips; ++trip) {
      auto next = effects_.begin();
      for (uint32_t line = 0; line < site_.body.size(); ++line) {
        counts_.wait(site_.waitsBefore[line]);
        const Instruction& written = site_.body[line];
        counts_.makeRoom(written);
        if (next != effects_.end() && ops_[*next].line == line) link(*next++, trip);
        // A spill that has become a copy counted too.
        if (const Queue queue = queueOf(written, target_); queue != Queue::Count)
          counts_.issue(written, queue);
      }
    }
    addFences();
    return std::move(edges_);
  }

 private:
  struct Instance {
    uint32_t op;
    size_t trip;
    Queue queue;
    int number;  // in its queue
    Bits ancestors;
    Bits finished;  // the links so far have these done before it
  };

  [[nodiscard]] bool inOnePass(const Instance& one, const Instance& other) const {
    return one.trip == other.trip && site_.passOf[ops_[one.op].line] == site_.passOf[ops_[other.op].line];
  }

  [[nodiscard]] bool isPromised(const Instance& producer, const Instance& user,
                                MemoryEffects reliance) const {
    const Instruction& anchor = *ops_[user.op].item;
    const size_t trips = user.trip - producer.trip;
    // A wait or a full counter may finish it later still, which this covers.
    if (producer.queue == Queue::Count ||
        (producer.number >= counts_[producer.queue].hoped.finished && trips < kLongestPromise))
      return false;
    const Instruction& item = *ops_[producer.op].item;
    const MemoryEffects effects = effectsOf(item, producer.queue);
    const bool apart = effects.hasAny({MemoryEffect::Fill, MemoryEffect::LdsAccess}) && touchesLds(anchor) &&
                       !anchor.isAny({Trait::Atomic, Trait::LdsDrain}) &&
                       !mayShare(anchor, item, inOnePass(producer, user)) &&
                       !site_.sharing.handshakes.isFlag(anchor) && !site_.sharing.handshakes.isFlag(item) &&
                       item.is(Trait::LdsFill) != anchor.is(Trait::LdsFill);
    return reliance.hasAny(effects) && !apart;
  }

  void link(uint32_t op, size_t trip) {
    const Instruction& item = *ops_[op].item;
    const size_t total = effects_.size() * kTrips;
    const Queue queue = queueOf(item, target_);
    Instance own{op,          trip,       queue, queue == Queue::Count ? 0 : counts_[queue].hoped.issued,
                 Bits(total), Bits(total)};
    const MemoryEffects reliance = item.isAny({Trait::Branch, Trait::SetPriority})
                                       ? MemoryEffects{}
                                       : reliesOn(item, target_, site_.sharing);
    const auto follow = [&](size_t index, bool onCompletion) {
      const Instance& earlier = instances_[index];
      own.ancestors.add(index);
      own.ancestors.add(earlier.ancestors);
      own.finished.add(earlier.finished);
      if (trip + 1 < kTrips) return;
      edges_.push_back({earlier.op, op, static_cast<uint8_t>(trip - earlier.trip), false, onCompletion});
    };
    for (size_t index = instances_.size(); index-- > 0;)
      if (trip - instances_[index].trip <= 1 && !own.ancestors.has(index) &&
          keepOrder(*ops_[instances_[index].op].item, item, inOnePass(instances_[index], own), site_.sharing))
        follow(index, false);
    Bits inherited = own.finished;
    for (size_t index = instances_.size(); !reliance.empty() && index-- > 0;) {
      const Instance& earlier = instances_[index];
      if (own.finished.has(index) || !isPromised(earlier, own, reliance)) continue;
      follow(index, true);
      markFinished(own.finished, index);
    }
    // The waits in a span may be skipped with it.
    if (ops_[op].span != kNone) own.finished = std::move(inherited);
    instances_.push_back(std::move(own));
  }

  /// An operation that is done in order takes along those of its queue that must issue before it.
  void markFinished(Bits& finished, size_t index) const {
    const Instance& done = instances_[index];
    for (size_t older = 0; older <= index; ++older) {
      const Instance& other = instances_[older];
      const bool isAhead = done.ancestors.has(older) && other.queue == done.queue &&
                           ops_[done.op].span == kNone &&
                           countsInOrder(*ops_[other.op].item, other.queue, target_) &&
                           countsInOrder(*ops_[done.op].item, done.queue, target_);
      if (other.op == done.op || isAhead) finished.add(older);
    }
  }

  /// Nothing crosses a fence, and only what its mask names crosses a `sched_barrier`. Branches keep their
  /// order.
  void addFences() {
    const auto count = static_cast<uint32_t>(ops_.size());
    for (uint32_t fence = 0; fence + 1 < count; ++fence) {
      const Instruction& item = *ops_[fence].item;
      if (item.is(Trait::Branch)) branches_.push_back(fence);
      for (uint32_t op = 0; item.kind == ItemKind::Boundary && op < count; ++op) {
        const Instruction& other = *ops_[op].written;
        if (op != fence &&
            !(isPartialBarrier(item) && other.isInstruction() && op + 1 < count && mayCross(other, item)))
          edges_.push_back({std::min(op, fence), std::max(op, fence)});
      }
    }
    for (size_t at = 0; at < branches_.size(); ++at)
      edges_.push_back({branches_[at], at + 1 < branches_.size() ? branches_[at + 1] : count - 1});
  }

  std::span<const Op> ops_;
  const LoopSite& site_;
  Target target_;
  QueueModel counts_;
  std::vector<uint32_t> effects_;
  std::vector<uint32_t> branches_;
  std::vector<Instance> instances_;
  std::vector<Dependence> edges_;
};

}  // namespace

Queue queueOf(const Instruction& item, Target target) {
  Queue found = Queue::Count;
  completionQueues(item, target).forEach([&found](Queue queue) { found = queue; });
  return found;
}

std::vector<Dependence> findMemoryOrder(std::span<const Op> ops, const LoopSite& site, Target target) {
  return OrderFinder(ops, site, target).run();
}

}  // namespace asmopt::loops
