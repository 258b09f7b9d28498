#include "schedule/moves.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace asmopt {

bool Mover::move(std::span<uint32_t> nodes, int reach) {
  const int from = static_cast<int>(random_.below(static_cast<uint32_t>(nodes.size())));
  const int to = std::clamp(from + random_.between(-reach, reach), 0, static_cast<int>(nodes.size()) - 1);
  return drag(nodes, static_cast<size_t>(from), static_cast<size_t>(to));
}

bool Mover::drag(std::span<uint32_t> nodes, size_t from, size_t to) {
  const bool up = to < from;
  const auto mark = [&](uint32_t node) {
    for (const Edge& edge : up ? graph_.predecessors(node) : graph_.successors(node))
      marks_[edge.node] = stamp_;
  };
  ++stamp_;
  dragged_.assign(1, nodes[from]);
  mark(nodes[from]);
  size_t hole = from;
  const auto step = static_cast<size_t>(up ? -1 : 1);
  for (size_t at = from; at != to;) {
    const uint32_t node = nodes[at += step];
    if (marks_[node] == stamp_) {
      dragged_.push_back(node);
      mark(node);
    } else {
      nodes[std::exchange(hole, hole + step)] = node;
    }
  }
  const bool changed = hole != from;
  for (const uint32_t node : dragged_) nodes[std::exchange(hole, hole + step)] = node;
  return changed;
}

Order withStoresAsWritten(const DependenceGraph& graph, const Order& order) {
  std::vector<uint32_t> places(order.size());
  for (uint32_t at = 0; at < order.size(); ++at) places[order[at]] = at;
  std::vector<size_t> waiting(order.size());
  std::vector<uint32_t> nextStore(order.size(), kNone);
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;  // places
  for (uint32_t node = 0, lastStore = kNone; node < graph.size(); ++node) {
    waiting[node] = graph.predecessors(node).size();
    if (graph.instruction(node).is(Trait::Ds) && graph.instruction(node).is(Trait::Store)) {
      if (lastStore != kNone) {
        nextStore[lastStore] = node;
        ++waiting[node];
      }
      lastStore = node;
    }
    if (waiting[node] == 0) ready.push(places[node]);
  }
  Order sorted;
  const auto release = [&](uint32_t node) {
    if (node != kNone && --waiting[node] == 0) ready.push(places[node]);
  };
  while (!ready.empty()) {
    const uint32_t node = sorted.emplace_back(order[ready.top()]);
    ready.pop();
    for (const Edge& edge : graph.successors(node)) release(edge.node);
    release(nextStore[node]);
  }
  return sorted;
}

}  // namespace asmopt
