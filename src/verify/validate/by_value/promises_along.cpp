// Each operation is followed by itself through both programs, until the result has finished it. Once the
// original has, every later effect that depends on it is owed that. What is known of an operation at the
// start of a stretch takes few values, and is never merged, so the answer is exact for every path.
#include <fmt/core.h>

#include <set>

#include "verify/validate/by_value/lockstep.h"
#include "verify/validate/concerns.h"
#include "verify/validate/queues.h"

namespace asmopt::validator {
namespace {

struct Flight {
  const Instruction* item = nullptr;  // an example of it
  Ticket ticket;
  uint32_t effect = kNone;    // while the result has not issued it
  uint32_t owedFrom = kNone;  // once the original has finished it: the first effect after that
  uint32_t pass = kNone;
  uint32_t youngerBefore = 0;
  uint32_t youngerAfter = 0;

  [[nodiscard]] auto key() const {
    return std::tuple(ticket.queue, ticket.accesses.hash(), LdsName::of(*item), effect, owedFrom, pass,
                      youngerBefore, youngerAfter);
  }
  bool operator<(const Flight& other) const { return key() < other.key(); }
};

class PromiseWalk {
 public:
  PromiseWalk(Pairing& pairing, std::span<const Stretch> stretches, const KernelFacts& facts)
      : pairing_(pairing),
        stretches_(stretches),
        facts_(facts),
        seen_(stretches.size()),
        entered_(stretches.size()) {}

  void run() {
    for (std::vector<uint32_t> unvisited{0}; !unvisited.empty() && !failed_;) {
      const uint32_t index = unvisited.back();
      unvisited.pop_back();
      if (entered_[index]) continue;
      entered_[index] = true;
      start(stretches_[index]);
      unvisited.insert(unvisited.end(), stretches_[index].next.begin(), stretches_[index].next.end());
    }
    while (!waiting_.empty() && !failed_) {
      const auto [index, flight] = waiting_.back();
      waiting_.pop_back();
      follow(stretches_[index], flight, 0);
    }
  }

 private:
  void start(const Stretch& stretch) {
    for (size_t at = 0; at < stretch.before.size(); ++at) {
      const auto [item, effect] = stretch.before[at];
      std::vector<Ticket> tickets;
      if (effect != kNone) addTickets(pairing_.before, *item, tickets);
      for (const Ticket& ticket : tickets)
        follow(stretch, {item, ticket, effect, kNone, stretch.effects[effect].pass}, at + 1);
    }
  }

  /// Returns whether the operation is finished once the item has issued.
  bool finishes(const Outline& outline, const Instruction& item, Queue queue, uint32_t& younger) {
    if (item.is(Trait::Wait)) return queue.isFinishedBy(item.waits, younger);
    tickets_.clear();
    addTickets(outline, item, tickets_);
    if (queue.kind == Queue::Kind::Unordered || std::ranges::count(tickets_, queue, &Ticket::queue) == 0)
      return false;
    // Issue stalls rather than overflow a counter (wait-backpressure, CT-MAX).
    return ++younger >= counterCapacity(queue.counter);
  }

  void check(const Stretch& stretch, const Flight& flight, Stretch::Step step) {
    if (step.effect == kNone || flight.owedFrom == kNone || step.effect < flight.owedFrom) return;
    const Stretch::Effect anchor = stretch.effects[step.effect];
    const Concern concern = promiseConcernOf(*anchor.item, {}, facts_, pairing_.before.program.target);
    const Accesses accesses = flight.ticket.accesses;
    if (accesses.hasAny(concern.always) ||
        (accesses.hasAny(concern.inSameBuffer) &&
         !areApart(*flight.item, *anchor.item, flight.pass == anchor.pass)))
      reject(flight, step.item, anchor.item, quoted(pairing_.after, *step.item));
  }

  void reject(const Flight& flight, const Instruction* place, const Instruction* original,
              std::string_view who) {
    if (std::exchange(failed_, true)) return;
    pairing_.reject(
        "wait-promise", place, original,
        fmt::format("{} no longer waits on {} for the original's {}", who,
                    counterName(flight.ticket.queue.counter), quotedWithLine(pairing_.before, *flight.item)));
  }

  /// The original's steps from `oldStep` on come after the operation.
  void follow(const Stretch& stretch, Flight flight, size_t oldStep) {
    bool isFinished = false;
    for (size_t at = oldStep; at < stretch.before.size() && flight.owedFrom == kNone; ++at) {
      const Stretch::Step step = stretch.before[at];
      isFinished =
          isFinished || finishes(pairing_.before, *step.item, flight.ticket.queue, flight.youngerBefore);
      if (isFinished) flight.owedFrom = step.effect;
    }
    if (isFinished && flight.owedFrom == kNone)
      flight.owedFrom = static_cast<uint32_t>(stretch.effects.size());

    for (const Stretch::Step step : stretch.after) {
      if (flight.effect == kNone &&
          finishes(pairing_.after, *step.item, flight.ticket.queue, flight.youngerAfter))
        return;
      check(stretch, flight, step);
      if (step.effect == flight.effect) flight.effect = kNone;
    }
    if (stretch.runsOn && flight.owedFrom != kNone)
      reject(flight, &pairing_.after.program.items.back(), nullptr, "the end of the code");
    send(stretch, flight);
  }

  /// Numbers the effects and the passes as the next stretches do.
  void send(const Stretch& stretch, Flight flight) {
    const auto renumbered = [&](uint32_t effect) {
      return effect == kNone ? kNone
                             : static_cast<uint32_t>(std::ranges::lower_bound(stretch.backlog, effect) -
                                                     stretch.backlog.begin());
    };
    flight.effect = renumbered(flight.effect);
    flight.owedFrom = renumbered(flight.owedFrom);
    if (flight.owedFrom != kNone) flight.youngerBefore = 0;
    const auto samePass = std::ranges::find(stretch.backlog, flight.pass,
                                            [&](uint32_t effect) { return stretch.effects[effect].pass; });
    for (const uint32_t next : stretch.next) {
      flight.pass =
          samePass == stretch.backlog.end()
              ? kNone
              : stretches_[next].effects[static_cast<size_t>(samePass - stretch.backlog.begin())].pass;
      if (seen_[next].insert(flight).second) waiting_.emplace_back(next, flight);
    }
  }

  Pairing& pairing_;
  std::span<const Stretch> stretches_;
  const KernelFacts& facts_;
  std::vector<std::set<Flight>> seen_;
  std::vector<bool> entered_;
  std::vector<std::pair<uint32_t, Flight>> waiting_;
  std::vector<Ticket> tickets_;
  bool failed_ = false;
};

}  // namespace

void checkPromisesAlong(Pairing& pairing, std::span<const Stretch> stretches, const KernelFacts& facts) {
  PromiseWalk(pairing, stretches, facts).run();
}

}  // namespace asmopt::validator
