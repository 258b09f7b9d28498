// A slot is busy at an operation that reads or writes it, and wherever it is live. So a result shares no
// register with a source unless they share a slot.
#include "rewrite/loops/lifetimes.h"

#include <bit>

namespace asmopt::loops {
namespace {

using Ranges = std::vector<std::vector<std::pair<size_t, size_t>>>;

/// Turns what is live after `ops` into what is live before them, and adds the busy ranges to `ranges`.
void walkBack(const LoopBody& body, const Slots& slots, const std::vector<uint32_t>& ops, size_t begin,
              std::vector<bool>& live, Ranges& ranges) {
  std::vector<size_t> until(live.size(), begin + ops.size());
  for (size_t at = begin + ops.size(); at-- > begin;) {
    const std::vector<Port>& ports = body.ports[ops[at - begin]];
    for (const Port& port : ports) {
      for (const uint32_t value : port.writes) {
        const uint32_t slot = slots.of(body.values[value]);
        ranges[slot].emplace_back(at, live[slot] ? until[slot] : at + 1);
        live[slot] = false;
      }
    }
    for (const Port& port : ports) {
      for (const Ref ref : port.reads) {
        const uint32_t slot = slots.of(body.values[ref.value]);
        if (!live[slot]) until[slot] = at + 1;
        live[slot] = true;
      }
    }
  }
  for (size_t slot = 0; slot < live.size(); ++slot)
    if (live[slot]) ranges[slot].emplace_back(begin, until[slot]);
}

void addTo(std::vector<bool>& live, const std::vector<bool>& more) {
  for (size_t slot = 0; slot < live.size(); ++slot) live[slot] = live[slot] || more[slot];
}

}  // namespace

Layout::Layout(const LoopBody& body, const TripGraph& graph, const Schedule& schedule) {
  for (uint32_t op = 0; op < body.size(); ++op)
    if (body.fates[op] == Fate::Hoisted) hoisted.push_back(op);
  const bool isPipelined = schedule.isPipelined();
  for (const uint32_t node : schedule.order) {
    kernel.push_back(graph.nodes[node].op);
    if (isPipelined) (schedule.stages[node] == 0 ? prologue : epilogue).push_back(kernel.back());
  }
}

void Moments::add(size_t begin, size_t end) {
  while (begin < end) {
    const size_t length = std::min(end - begin, 64 - begin % 64);
    words_[begin / 64] |= ~uint64_t{0} >> (64 - length) << begin % 64;
    begin += length;
  }
}

void Moments::flip(const Moments& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_xor{});
}

int Moments::countShared(const Moments& other) const {
  int count = 0;
  for (size_t word = 0; word < words_.size(); ++word)
    count += std::popcount(words_[word] & other.words_[word]);
  return count;
}

bool Moments::meets(const Moments& other) const {
  for (size_t word = 0; word < words_.size(); ++word)
    if ((words_[word] & other.words_[word]) != 0) return true;
  return false;
}

Lifetimes::Lifetimes(const LoopBody& body, const Slots& slots, const Layout& layout)
    : kernelBegin(1 + layout.hoisted.size() + layout.prologue.size()),
      kernelEnd(kernelBegin + layout.kernel.size()) {
  count = kernelEnd + layout.epilogue.size() + 1;
  Ranges outside(slots.count());
  std::vector<bool> live(slots.count());
  for (const Exit& exit : body.exits) {
    if (exit.branch + 1 < body.size()) continue;
    const uint32_t slot = slots.of(body.values[exit.ref.value]);
    live[slot] = true;
    outside[slot].emplace_back(count - 1, count);
  }
  walkBack(body, slots, layout.epilogue, kernelEnd, live, outside);
  const std::vector<bool> forEpilogue = live;
  // The first walk finds what the kernel needs of the pass before it.
  for (int walk = 0; walk < 2; ++walk) {
    inKernel.assign(slots.count(), {});
    addTo(live, forEpilogue);
    walkBack(body, slots, layout.kernel, kernelBegin, live, inKernel);
  }
  if (!layout.prologue.empty()) addTo(live, forEpilogue);
  walkBack(body, slots, layout.prologue, 1 + layout.hoisted.size(), live, outside);
  walkBack(body, slots, layout.hoisted, 1, live, outside);
  // What an earlier branch hands out keeps its registers throughout, so the work on that way cannot touch
  // them.
  for (const Exit& exit : body.exits) {
    if (exit.branch + 1 == body.size()) continue;
    const uint32_t slot = slots.of(body.values[exit.ref.value]);
    outside[slot].emplace_back(0, count);
    inKernel[slot] = {{kernelBegin, kernelEnd}};
  }

  busy.assign(slots.count(), Moments(count));
  for (uint32_t slot = 0; slot < slots.count(); ++slot) {
    if (live[slot]) busy[slot].add(0, 1);
    for (const Ranges* ranges : {&outside, &inKernel})
      for (const auto& [begin, end] : (*ranges)[slot]) busy[slot].add(begin, end);
  }
}

Moments Lifetimes::widened(uint32_t slot, size_t distance) const {
  Moments wide = busy[slot];
  distance = std::min(distance, (kernelEnd - kernelBegin) / 2);
  for (const auto& [begin, end] : inKernel[slot]) {
    const size_t before = std::min(distance, begin - kernelBegin);
    const size_t after = std::min(distance, kernelEnd - end);
    wide.add(begin - before, end + after);
    wide.add(kernelEnd - (distance - before), kernelEnd);
    wide.add(kernelBegin, kernelBegin + distance - after);
  }
  return wide;
}

}  // namespace asmopt::loops
