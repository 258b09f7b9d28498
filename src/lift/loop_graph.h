// The `DependenceGraph` of a lifted loop, with the way back from its nodes to the operations.
#pragma once

#include <array>
#include <vector>

#include "lift/loop_body.h"

namespace asmopt {

class LoopGraph {
 public:
  /// The body must have an order.
  LoopGraph(const LoopBody& lifted, Target target);

  [[nodiscard]] const Op& op(uint32_t node) const { return body.op(ops[node]); }
  /// Whether the node directly follows the one before it, in the same span.
  [[nodiscard]] bool isGlued(uint32_t node) const {
    return op(node).span != kNone && node > 0 && op(node - 1).span == op(node).span;
  }
  /// Two nodes with registers that overlap exactly where their values share one.
  [[nodiscard]] std::array<Instruction, 2> withSharedRegisters(uint32_t first, uint32_t second) const;

  const LoopBody& body;
  std::vector<uint32_t> ops;     // by node
  std::vector<uint32_t> nodeOf;  // by operation
  DependenceGraph graph;

 private:
  DependenceGraph build(Target target);
};

}  // namespace asmopt
