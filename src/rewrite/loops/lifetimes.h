// When each slot of a scheduled loop holds a value, over its prologue, its kernel and its epilogue.
#pragma once

#include <cstdint>
#include <vector>

#include "rewrite/loops/groups.h"
#include "rewrite/loops/trip_graph.h"

namespace asmopt::loops {

/// The operations of each part of the new loop, in their order.
struct Layout {
  Layout(const LoopBody& body, const TripGraph& graph, const Schedule& schedule);

  std::vector<uint32_t> hoisted;
  std::vector<uint32_t> prologue;  // stage 0 of the first trip; empty unless the loop is pipelined
  std::vector<uint32_t> kernel;
  std::vector<uint32_t> epilogue;  // stage 1 of the last trip
};

/// A set of moments: the entry, each operation of the layout, and the exit.
class Moments {
 public:
  explicit Moments(size_t count = 0) : words_((count + 63) / 64) {}

  void add(size_t begin, size_t end);
  void flip(const Moments& other);
  [[nodiscard]] int countShared(const Moments& other) const;
  [[nodiscard]] bool meets(const Moments& other) const;

 private:
  std::vector<uint64_t> words_;
};

struct Lifetimes {
  Lifetimes(const LoopBody& body, const Slots& slots, const Layout& layout);

  /// The moments of a slot, and those of the kernel within `distance` of them.
  [[nodiscard]] Moments widened(uint32_t slot, size_t distance) const;

  size_t count = 0;
  size_t kernelBegin = 0;
  size_t kernelEnd = 0;
  std::vector<Moments> busy;                                     // by slot
  std::vector<std::vector<std::pair<size_t, size_t>>> inKernel;  // the same within the kernel, as ranges
};

}  // namespace asmopt::loops
