// An operation's mark is how many of its queue have issued once it has, counted from the start of a pass
// through the kernel. A wait finishes all up to some mark. The kernel is planned for its steady state, and
// the prologue ends in a wait that leaves the queues as a pass would.
#include "rewrite/loops/wait_plan.h"

#include "analysis/hardware/queue_model.h"
#include "rewrite/loops/trip_run.h"

namespace asmopt::loops {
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
  WaitPlanner(const TripGraph& graph, const Schedule& schedule)
      : graph_(graph), schedule_(schedule), needs_(graph.size()), steady_(graph.size()) {
    for (const uint32_t node : schedule.order) steady_[node] = issue(node, perPass_);
    for (uint32_t node = 0; node < graph.size(); ++node)
      for (const TripGraph::Link& link : graph.nodes[node].before)
        if (link.onCompletion) addNeed(node, link.node, link.trips);
    std::vector<TripRun::Fold> folds;
    TripRun(graph).measure(schedule, &folds);
    for (const TripRun::Fold& fold : folds) addNeed(fold.node, fold.producer, fold.tripsAgo);
  }

  void run(NewLoop& loop) {
    const Marks start = planKernel(loop.kernel);
    for (Epilogue& epilogue : loop.epilogues) {
      plan(epilogue.restOfPass, {});
      plan(epilogue.restOfPrologue, {});
      plan(epilogue.behind, epilogue.branch == graph_.last() ? start : Marks{});
    }
    if (loop.prologue.empty()) return;
    plan(loop.prologue, {});
    Queues irregular;  // the prologue does not fill them as a pass does, or no count can say how
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      const TripGraph::Node& own = graph_.nodes[node];
      if (own.queue != Queue::Count && (schedule_.stages[node] != 0 || own.inSpan || !own.inOrder))
        irregular.add(own.queue);
    }
    for (const Line& line : loop.prologue)
      if (const Queue queue = graph_.nodes[line.node].queue;
          queue != Queue::Count && (irregular.has(queue) || -start[queue] < perPass_[queue].most))
        waitFor(queue, irregular.has(queue) ? 0 : -start[queue], loop.prologue.back().waits);
  }

 private:
  /// Returns what is finished when a pass starts. A wait that this makes needless may have been what finished
  /// it.
  Marks planKernel(Lines& kernel) const {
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
    const TripGraph::Node& own = graph_.nodes[node];
    if (own.queue == Queue::Count) return {};
    return issued[own.queue] = {issued[own.queue].most + 1, issued[own.queue].least + (own.inSpan ? 0 : 1)};
  }

  void waitFor(Queue queue, int count, WaitCounts& waits) const {
    waits.tighten(counterOf(queue, graph_.target),
                  static_cast<uint8_t>(std::min(count, capacityOf(queue, graph_.target) - 1)));
  }

  /// Returns the marks that are finished at the end.
  Marks plan(Lines& lines, Marks finished) const {
    std::vector<Count> marks(graph_.size(), {kNothing});
    Counts issued{};
    Counts atJoin{};  // since then, every line has run if this one does
    Marks beforeBranch = finished;
    bool hasBranched = false;  // in this span
    for (Line& line : lines) {
      line.waits = {};
      hasBranched = hasBranched && graph_.nodes[line.node].glued;
      if (!graph_.nodes[line.node].glued || line.item.kind == ItemKind::Label) atJoin = issued;
      if (line.item.kind == ItemKind::Label) finished = beforeBranch;
      for (const uint32_t node : {line.node, line.partner}) {
        for (const Need need : node != kNone ? needs_[node] : std::vector<Need>()) {
          const Queue queue = graph_.nodes[need.producer].queue;
          const Count mark =
              need.passesAgo == 0
                  ? marks[need.producer]
                  : Count{steady_[need.producer].most - need.passesAgo * perPass_[queue].most,
                          steady_[need.producer].least - need.passesAgo * perPass_[queue].least};
          if (mark.most <= finished[queue]) continue;
          const int younger =
              issued[queue].least - mark.least + issued[queue].most - std::max(atJoin[queue].most, mark.most);
          const bool inOrder = graph_.nodes[need.producer].inOrder;
          finished[queue] = inOrder ? mark.most : issued[queue].most;
          waitFor(queue, inOrder ? younger : 0, line.waits);
        }
      }
      if (line.item.is(Trait::Branch) && !std::exchange(hasBranched, true)) beforeBranch = finished;
      marks[line.node] = issue(line.node, issued);
    }
    return finished;
  }

  const TripGraph& graph_;
  const Schedule& schedule_;
  std::vector<std::vector<Need>> needs_;  // by node
  std::vector<Count> steady_;             // the marks in the kernel
  Counts perPass_{};
};

}  // namespace

void planWaits(const TripGraph& graph, const Schedule& schedule, NewLoop& loop) {
  WaitPlanner(graph, schedule).run(loop);
}

}  // namespace asmopt::loops
