// An operation's mark is how many of its queue have issued once it has, counted from the start of a pass
// through the kernel. A wait finishes all up to some mark. The kernel is planned for its steady state, and
// the prologue ends in a wait that leaves the queues as a pass would.
#include "emit/wait_plan.h"

#include "analysis/hardware/queue_model.h"
#include "schedule/model_run.h"

namespace asmopt {
namespace {

using Marks = EnumArray<Queue, int>;

constexpr int kNothing = INT32_MIN / 2;

struct Need {
  uint32_t producer;
  int passesAgo;
};

/// How many operations of a queue have issued: at most, and even if every span is skipped.
struct Count {
  int most = 0;
  int least = 0;
};
using Counts = EnumArray<Queue, Count>;

class WaitPlanner {
 public:
  WaitPlanner(const LoopSite& site, const LoopGraph& graph, const Model& model, const Schedule& schedule)
      : site_(site),
        graph_(graph),
        model_(model),
        schedule_(schedule),
        needs_(model.size()),
        steady_(model.size()) {
    for (const uint32_t node : schedule.order) steady_[node] = issue(node, perPass_);
    for (uint32_t node = 0; node < model.size(); ++node)
      for (const Promise& need : model.nodes[node].needs)
        if (need.queue <= Queue::Tensor) addNeed(node, need.producer, need.trips);
    for (const EarlyWait& early : ModelRun(model).findEarlyWaits(schedule))
      addNeed(early.node, early.producer, early.tripsAgo);
  }

  void run(NewLoop& loop) {
    const Marks start = planKernel(loop.kernel);
    for (Epilogue& epilogue : loop.epilogues) {
      plan(epilogue.restOfPass, {});
      plan(epilogue.restOfPrologue, {});
      plan(epilogue.behind, epilogue.branch == model_.last() ? start : Marks{});
    }
    if (loop.prologue.empty()) return;
    plan(loop.prologue, {});
    Queues irregular;  // the prologue does not fill them as a pass does, or no count can say how
    for (uint32_t node = 0; node < model_.size(); ++node)
      if (queueOf(node) != Queue::Count &&
          (schedule_.stages[node] != 0 || isInSpan(node) || !isInOrder(node)))
        irregular.add(queueOf(node));
    for (const LoopLine& line : loop.prologue)
      if (const Queue queue = queueOf(line.node);
          queue != Queue::Count && (irregular.has(queue) || -start[queue] < perPass_[queue].most))
        waitFor(queue, irregular.has(queue) ? 0 : -start[queue], loop.prologue.back().waits);
  }

 private:
  [[nodiscard]] Queue queueOf(uint32_t node) const { return model_.nodes[node].completion; }
  [[nodiscard]] bool isInSpan(uint32_t node) const { return graph_.op(node).span != kNone; }
  [[nodiscard]] bool isInOrder(uint32_t node) const {
    return countsInOrder(*graph_.op(node).item, queueOf(node), model_.target);
  }
  /// Returns what is finished when a pass starts. A wait that this makes needless may have been what finished
  /// it.
  Marks planKernel(LoopLines& kernel) const {
    const auto afterPass = [&](Marks marks) {
      marks = plan(kernel, marks);
      for (const Queue queue : allOf<Queue>())
        marks[queue] = std::max(marks[queue] - perPass_[queue].most, kNothing);
      return marks;
    };
    Marks start;
    start.fill(kNothing);
    start = afterPass(start);
    for (bool holds = false; !std::exchange(holds, true);) {
      const Marks next = afterPass(start);
      for (const Queue queue : allOf<Queue>()) {
        holds = holds && next[queue] >= start[queue];
        start[queue] = std::min(start[queue], next[queue]);
      }
    }
    return start;
  }

  void addNeed(uint32_t node, uint32_t producer, int trips) {
    needs_[node].push_back({producer, trips + schedule_.stages[node] - schedule_.stages[producer]});
  }

  Count issue(uint32_t node, Counts& issued) const {
    const Queue queue = queueOf(node);
    if (queue == Queue::Count) return {};
    return issued[queue] = {issued[queue].most + 1, issued[queue].least + (isInSpan(node) ? 0 : 1)};
  }

  void waitFor(Queue queue, int count, WaitCounts& waits) const {
    waits.tighten(counterOf(queue, model_.target),
                  static_cast<uint8_t>(std::min(count, capacityOf(queue, model_.target) - 1)));
  }

  /// Returns the marks that are finished at the end.
  Marks plan(LoopLines& lines, Marks finished) const {
    std::vector<Count> marks(model_.size(), {kNothing});
    Counts issued{};
    Counts atJoin{};  // since then, every line has run if this one does
    Marks beforeBranch = finished;
    bool hasBranched = false;  // in this span
    for (LoopLine& line : lines) {
      line.waits = {};
      // Rule XC-ATOM: the text does not show which accesses are volatile.
      if (line.item.isAny({Trait::Atomic, Trait::Coherent}) &&
          site_.waitsBefore[graph_.op(line.node).line][Counter::X] == 0)
        line.waits.set(Counter::X, 0);
      hasBranched = hasBranched && model_.nodes[line.node].glued;
      if (!model_.nodes[line.node].glued || line.item.kind == ItemKind::Label) atJoin = issued;
      if (line.item.kind == ItemKind::Label) finished = beforeBranch;
      for (const uint32_t node : {line.node, line.partner}) {
        for (const Need need : node != kNone ? needs_[node] : std::vector<Need>()) {
          const Queue queue = queueOf(need.producer);
          const Count mark =
              need.passesAgo == 0
                  ? marks[need.producer]
                  : Count{steady_[need.producer].most - need.passesAgo * perPass_[queue].most,
                          steady_[need.producer].least - need.passesAgo * perPass_[queue].least};
          if (mark.most <= finished[queue]) continue;
          const int younger =
              issued[queue].least - mark.least + issued[queue].most - std::max(atJoin[queue].most, mark.most);
          const bool inOrder = isInOrder(need.producer);
          finished[queue] = inOrder ? mark.most : issued[queue].most;
          waitFor(queue, inOrder ? younger : 0, line.waits);
        }
      }
      if (line.item.is(Trait::Branch) && !std::exchange(hasBranched, true)) beforeBranch = finished;
      marks[line.node] = issue(line.node, issued);
    }
    return finished;
  }

  const LoopSite& site_;
  const LoopGraph& graph_;
  const Model& model_;
  const Schedule& schedule_;
  std::vector<std::vector<Need>> needs_;  // by node
  std::vector<Count> steady_;             // the marks in the kernel
  Counts perPass_{};
};

}  // namespace

void planWaits(const LoopSite& site, const LoopGraph& graph, const Model& model, const Schedule& schedule,
               NewLoop& loop) {
  WaitPlanner(site, graph, model, schedule).run(loop);
}

}  // namespace asmopt
