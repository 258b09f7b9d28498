// One walk over a region links each instruction to those that must stay before it: through registers, memory
// order, barriers, fences and the promises of the waits. Each edge keeps its reasons, for the model and the
// remarks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lift/promises.h"

namespace asmopt {

/// Why one instruction must stay before another.
enum class Reason : uint8_t {
  ReadAfterWrite,
  WriteAfterWrite,
  WriteAfterRead,
  MemoryOrder,  // global or scratch memory
  LdsOrder,     // `lds=` annotations can lift it
  Handshake,    // one of them may be a flag, and the other a flag or its data
  Barrier,
  Fence,
  Promise,    // a wait in the input finishes the first before the second
  ExitOrder,  // later code counts on their order
  Count
};
using Reasons = EnumSet<Reason>;

struct Edge {
  uint32_t node;  // the one at the other end
  Reasons reasons;
  uint8_t trips = 0;  // from the first to the second
};

/// An edge with both its ends.
struct Dependence {
  uint32_t from = 0;
  uint32_t to = 0;
  uint8_t trips = 0;
  Reasons reasons;

  bool operator==(const Dependence&) const = default;
};

/// What the graph needs to know about the code around the region.
struct Surroundings {
  Target target;
  Backlog backlog;  // at its start
  bool sccLiveOut = true;
  Sharing sharing;
  bool cyclic = false;  // the region is a whole loop

  /// For a run that goes through several blocks: how each node is run. Else empty.
  std::span<const NodeRun> runs;
};

/// The order that a run of instructions within one block must keep. Every topological order is safe, once
/// waits, nops and banks are rebuilt for it.
class DependenceGraph {
 public:
  DependenceGraph(std::span<const Instruction> items, const Surroundings& surroundings);
  /// The graph of a longer run in which only the nodes of `part`, from `firstOfPart` on, may move, and
  /// only as `part` allows.
  DependenceGraph(std::span<const Instruction> items, const Surroundings& surroundings,
                  const DependenceGraph* part, uint32_t firstOfPart);

  /// The graph of a lifted loop, whose operations have no registers yet. `nodes` are in an order that one
  /// trip can run.
  DependenceGraph(std::vector<const Instruction*> nodes, std::vector<Dependence> edges, Target target);

  /// Nodes are the working instructions, numbered as written. The last node comes last in every order: it
  /// is the block's branch, or a Boundary item that stands for the end of the region.
  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes_.size()); }
  [[nodiscard]] const Instruction& instruction(uint32_t node) const { return *nodes_[node]; }
  [[nodiscard]] std::span<const Edge> predecessors(uint32_t node) const { return predecessors_.of(node); }
  [[nodiscard]] std::span<const Edge> successors(uint32_t node) const { return successors_.of(node); }
  /// In a cyclic region: the dependences on nodes of earlier trips.
  [[nodiscard]] std::span<const Edge> carried(uint32_t node) const { return carried_.of(node); }
  [[nodiscard]] std::span<const Promise> promises(uint32_t node) const { return promises_[node]; }
  [[nodiscard]] bool allows(std::span<const uint32_t> order) const;

 private:
  struct EdgeLists {
    std::vector<Edge> edges;
    std::vector<uint32_t> starts{0};

    [[nodiscard]] std::span<const Edge> of(uint32_t node) const {
      if (node + 1 >= starts.size()) return {};
      return std::span(edges).subspan(starts[node], starts[node + 1] - starts[node]);
    }
  };
  class Builder;

  void findSuccessors();

  std::vector<const Instruction*> nodes_;
  EdgeLists predecessors_;
  EdgeLists successors_;
  EdgeLists carried_;
  std::vector<std::vector<Promise>> promises_;
};

/// Whether a memory access keeps its side of every barrier. Else it is a plain load, which may cross one
/// whose facts say so, or a load of the wave's own scratch.
bool staysAtBarriers(const Instruction& access);

/// An instruction that nothing moves across.
bool isFence(const Instruction& instruction);

}  // namespace asmopt
