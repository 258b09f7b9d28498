// Shows that the result keeps each promise of the original's waits: whatever the original has finished
// when it reaches an anchor (a barrier, a store, a read of filled LDS...), the result has finished too.
//
// Both programs are followed at once. An operation that is in flight in the result at the start of a node
// is described by how many younger operations stand behind it in each program, which is all that later
// waits depend on. These descriptions are never merged at joins, so the answer is exact for every path and
// every trip of a loop. Counters are small, so there are few descriptions and the search ends soon.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "verify/validate/checks.h"
#include "verify/validate/concerns.h"
#include "verify/validate/queues.h"

namespace asmopt::validator {
namespace {

using enum Access;

/// An operation that is in flight in the result.
struct Pending {
  static constexpr uint8_t kFinished = 255;

  uint32_t kind = 0;          // in `PromiseCheck::kinds_`
  uint8_t youngerBefore = 0;  // or kFinished
  uint8_t youngerAfter = 0;
  uint32_t operation = kNone;  // an example of it: an index in the original's work

  [[nodiscard]] auto key() const { return std::pair(kind, youngerBefore); }
};

struct OperationKind {
  Ticket ticket;
  uint16_t ldsBuffer = 0;
};

/// When an operation finishes in a node of each program.
struct Finish {
  uint32_t before = kNone;
  uint32_t after = kNone;
  uint32_t kind = 0;
  uint32_t operation = kNone;
  bool isOwn = false;  // this pass through the node started it
};

struct NodeState {
  struct Anchor {
    uint32_t work = 0;
    Concern concern;
  };

  QueueHistory before;
  QueueHistory after;
  std::vector<Anchor> anchors;
};

bool subroutinesUseMemory(const Outline& outline) {
  std::vector<Ticket> tickets;
  for (const Node& node : outline.nodes) {
    for (uint32_t work = node.begin; outline.blockOf(node).inSubroutine && work < node.end; ++work) {
      addTickets(outline, outline.workItem(work), tickets);
      if (!tickets.empty() || outline.workItem(work).is(Trait::Call)) return true;
    }
  }
  return false;
}

class PromiseCheck {
 public:
  PromiseCheck(Pairing& pairing, std::span<const KernelFacts> kernels)
      : pairing_(pairing),
        kernels_(kernels),
        states_(pairing.before.nodes.size()),
        seen_(pairing.edges.size()),
        arrived_(pairing.edges.size()),
        subroutinesUseMemory_(subroutinesUseMemory(pairing.before)) {}

  void run() {
    for (const Entry& entry : pairing_.entries) {
      if (entry.kind != EntryKind::Function) continue;
      addUnknown(kNone);
      send(entry.edge);
      leaving_.clear();
    }
    for (uint32_t node = 0; node < states_.size(); ++node) waiting_.insert(node);
    // Sweeps in text order carry many operations through a node at once.
    for (uint32_t node = 0; !waiting_.empty() && !pairing_.hasEnough(); ++node) {
      const auto next = waiting_.lower_bound(node);
      node = next != waiting_.end() ? *next : *waiting_.begin();
      waiting_.erase(node);
      visit(node);
    }
  }

 private:
  [[nodiscard]] Target target() const { return pairing_.before.program.target; }

  uint32_t kindOf(const Ticket& ticket, uint16_t ldsBuffer) {
    std::vector<uint32_t>& candidates = kindsByBuffer_[ldsBuffer];
    for (const uint32_t kind : candidates)
      if (kinds_[kind].ticket.queue == ticket.queue && kinds_[kind].ticket.accesses == ticket.accesses)
        return kind;
    candidates.push_back(static_cast<uint32_t>(kinds_.size()));
    kinds_.push_back({ticket, ldsBuffer});
    return candidates.back();
  }

  void addUnknown(uint32_t operation) {
    std::vector<Ticket> tickets;
    addUnknownTickets(target(), tickets);
    for (const Ticket& ticket : tickets)
      leaving_.push_back({.kind = kindOf(ticket, 0), .operation = operation});
  }

  void visit(uint32_t node) {
    const std::vector<Pending> arrived = std::exchange(arrived_[node], {});
    if (node >= states_.size()) {
      // Subroutines that start nothing leave each caller's operations as the edge past its call has them.
      if (subroutinesUseMemory_) leaving_ = arrived;
    } else {
      if (!states_[node]) enter(node);
      for (const Pending& pending : arrived) {
        const bool finished = pending.youngerBefore == Pending::kFinished;
        follow(*states_[node], pending, finished ? std::nullopt : std::optional(-1 - pending.youngerBefore),
               -1 - pending.youngerAfter);
      }
      checkAnchors(*states_[node]);
    }
    for (const Edge& edge : pairing_.edges[node]) send(edge);
    leaving_.clear();
  }

  /// The first visit also follows the operations that the node itself starts.
  void enter(uint32_t index) {
    const Outline& before = pairing_.before;
    const Node& node = before.nodes[index];
    const Block& block = before.blockOf(node);
    NodeState& state = states_[index].emplace(
        NodeState{QueueHistory(before, node), QueueHistory(pairing_.after, pairing_.after.nodes[index]), {}});
    for (uint32_t work = node.begin; work < node.end; ++work) {
      Concern concern = promiseConcernOf(before.workItem(work), block, kernels_[block.function], target());
      if (!before.opaqueWork.empty()) concern.always.add(Unseen);
      if (!concern.always.empty() || !concern.inSameBuffer.empty()) state.anchors.push_back({work, concern});
    }
    for (const QueueHistory::Issue& issue : state.before.issues()) {
      auto twin = std::ranges::lower_bound(state.after.issues(), pairing_.toAfter[issue.work], {},
                                           &QueueHistory::Issue::work);
      while (twin->ticket.queue != issue.ticket.queue) ++twin;
      const uint32_t kind = kindOf(issue.ticket, before.workItem(issue.work).ldsBuffer);
      follow(state, {.kind = kind, .operation = issue.work}, issue.serial, twin->serial);
    }
    if (before.workItem(node.end - 1).is(Trait::Call) && block.callees == kNone) addUnknown(node.end - 1);
  }

  /// `oldSerial` is empty if the original finished the operation before the node.
  void follow(const NodeState& state, Pending pending, std::optional<int32_t> oldSerial, int32_t newSerial) {
    const Queue queue = kinds_[pending.kind].ticket.queue;
    const uint32_t oldFinish = oldSerial ? state.before.finishOf(queue, *oldSerial) : 0;
    const uint32_t newFinish = state.after.finishOf(queue, newSerial);
    if (oldFinish != kNone)
      finishes_.push_back({oldFinish, newFinish, pending.kind, pending.operation, newSerial >= 0});
    if (newFinish != kNone) return;
    pending.youngerBefore =
        oldSerial && oldFinish == kNone ? state.before.youngerAtEnd(queue, *oldSerial) : Pending::kFinished;
    pending.youngerAfter = state.after.youngerAtEnd(queue, newSerial);
    leaving_.push_back(pending);
  }

  void checkAnchors(NodeState& state) {
    std::ranges::sort(finishes_, {},
                      [](const Finish& finish) { return std::pair(finish.before, finish.operation); });
    LatestAccesses promised;
    auto next = finishes_.begin();
    for (const NodeState::Anchor& anchor : state.anchors) {
      if (finishes_.empty()) break;
      for (; next != finishes_.end() && next->before <= anchor.work; ++next) {
        const auto finish = static_cast<uint32_t>(next - finishes_.begin());
        // What the addresses prove is used only within the node.
        const LdsName name = next->isOwn ? LdsName::of(pairing_.before.workItem(next->operation))
                                         : LdsName{{kinds_[next->kind].ldsBuffer}};
        promised.add(kinds_[next->kind].ticket.accesses, name, {next->after, finish});
      }
      const auto mark = promised.latest(anchor.concern, LdsName::of(pairing_.before.workItem(anchor.work)));
      if (mark.operation == kNone || mark.when <= pairing_.toAfter[anchor.work]) continue;
      reject(anchor.work, finishes_[mark.operation]);
      state.anchors.clear();  // one finding for a node is enough
      break;
    }
    finishes_.clear();
  }

  void reject(uint32_t anchor, const Finish& finish) {
    const std::string operation = finish.operation == kNone
                                      ? "what the caller started"
                                      : quotedWithLine(pairing_.after, pairing_.twinOf(finish.operation));
    pairing_.rejectPair(
        "wait-promise", anchor,
        fmt::format("{} no longer waits on {} for {}", quoted(pairing_.after, pairing_.twinOf(anchor)),
                    counterName(kinds_[finish.kind].ticket.queue.counter), operation));
  }

  /// Of two operations that the original treats alike, the one that is younger in the result covers both.
  void send(const Edge& edge) {
    std::vector<Pending>& seen = seen_[edge.to];
    for (Pending pending : leaving_) {
      const Queue queue = kinds_[pending.kind].ticket.queue;
      if (queue.isFinishedBy(edge.after.waits, pending.youngerAfter)) continue;
      if (queue.isFinishedBy(edge.before.waits, pending.youngerBefore))
        pending.youngerBefore = Pending::kFinished;
      const auto known = std::ranges::lower_bound(seen, pending.key(), {}, &Pending::key);
      if (known == seen.end() || known->key() != pending.key())
        seen.insert(known, pending);
      else if (pending.youngerAfter < known->youngerAfter)
        *known = pending;
      else
        continue;
      if (arrived_[edge.to].empty()) waiting_.insert(edge.to);
      arrived_[edge.to].push_back(pending);
    }
  }

  Pairing& pairing_;
  std::span<const KernelFacts> kernels_;
  std::vector<OperationKind> kinds_;
  std::map<uint16_t, std::vector<uint32_t>> kindsByBuffer_;
  std::vector<std::optional<NodeState>> states_;
  std::vector<std::vector<Pending>> seen_;     // by node: all that has arrived, sorted
  std::vector<std::vector<Pending>> arrived_;  // by node: what has not been followed through it yet
  bool subroutinesUseMemory_;
  std::set<uint32_t> waiting_;
  std::vector<Pending> leaving_;
  std::vector<Finish> finishes_;
};

/// The common case that needs no search: the same order, and every wait still in its place.
bool onlyAddsWaits(const Pairing& pairing) {
  if (!pairing.reorderedNodes.empty()) return false;
  const auto edgeHolds = [](const Edge& edge) {
    return isAtLeastAsTight(edge.after.waits, edge.before.waits);
  };
  for (uint32_t node = 0; node < pairing.before.nodes.size(); ++node) {
    for (uint32_t work = pairing.before.nodes[node].begin; work <= pairing.before.nodes[node].end; ++work) {
      const auto old = pairing.before.paddingIn(node, work);
      if (!old.empty() && !isAtLeastAsTight(waitsOf(pairing.after.paddingIn(node, work)), waitsOf(old)))
        return false;
    }
    if (!std::ranges::all_of(pairing.edges[node], edgeHolds)) return false;
  }
  return std::ranges::all_of(pairing.entries, edgeHolds, &Entry::edge);
}

}  // namespace

void checkPromises(Pairing& pairing, std::span<const KernelFacts> kernels) {
  if (!onlyAddsWaits(pairing)) PromiseCheck(pairing, kernels).run();
}

}  // namespace asmopt::validator
