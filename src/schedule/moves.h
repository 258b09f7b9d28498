#pragma once

#include <span>
#include <vector>

#include "schedule/model.h"
#include "schedule/random.h"

namespace asmopt {

/// Changes an order at random, within what the graph allows.
class Mover {
 public:
  Mover(const DependenceGraph& graph, Random& random)
      : graph_(graph), random_(random), marks_(graph.size()) {}

  /// Moves one node of a run of an order by up to `reach` places, together with the nodes between that it is
  /// tied to. Returns false if nothing changes.
  bool move(std::span<uint32_t> nodes, int reach);

 private:
  bool drag(std::span<uint32_t> nodes, size_t from, size_t to);

  const DependenceGraph& graph_;
  Random& random_;
  std::vector<uint32_t> marks_;
  uint32_t stamp_ = 0;
  std::vector<uint32_t> dragged_;
};

/// The order with its LDS stores as they were written, and all else as near to it as that allows.
Order withStoresAsWritten(const DependenceGraph& graph, const Order& order);

}  // namespace asmopt
