// A virtual register is busy at an operation that reads or writes it, and wherever it is live. So a result
// shares no register with a source unless they share a virtual register.
#include "regalloc/live_ranges.h"

#include <bit>

namespace asmopt {
namespace {

using Ranges = std::vector<std::vector<std::pair<size_t, size_t>>>;

/// Turns what is live after `ops` into what is live before them, and adds the busy ranges to `ranges`.
void walkBack(const LoopBody& body, const VirtualRegisters& virtuals, const std::vector<uint32_t>& ops,
              size_t begin, std::vector<bool>& live, Ranges& ranges) {
  std::vector<size_t> until(live.size(), begin + ops.size());
  for (size_t at = begin + ops.size(); at-- > begin;) {
    const std::vector<ValueOperand>& ports = body.ports[ops[at - begin]];
    for (const ValueOperand& port : ports) {
      for (const uint32_t value : port.writes) {
        const uint32_t unit = virtuals.of(body.values[value]);
        ranges[unit].emplace_back(at, live[unit] ? until[unit] : at + 1);
        live[unit] = false;
      }
    }
    for (const ValueOperand& port : ports) {
      for (const ValueRef ref : port.reads) {
        const uint32_t unit = virtuals.of(body.values[ref.value]);
        if (!live[unit]) until[unit] = at + 1;
        live[unit] = true;
      }
    }
  }
  for (size_t unit = 0; unit < live.size(); ++unit)
    if (live[unit]) ranges[unit].emplace_back(begin, until[unit]);
}

void addTo(std::vector<bool>& live, const std::vector<bool>& more) {
  for (size_t unit = 0; unit < live.size(); ++unit) live[unit] = live[unit] || more[unit];
}

}  // namespace

LoopLayout::LoopLayout(const LoopGraph& graph, const Schedule& schedule) {
  for (uint32_t op = 0; op < graph.body.size(); ++op)
    if (graph.body.fates[op] == Fate::Hoisted) hoisted.push_back(op);
  const bool isPipelined = schedule.isPipelined();
  for (const uint32_t node : schedule.order) {
    kernel.push_back(graph.ops[node]);
    if (isPipelined) (schedule.stages[node] == 0 ? prologue : epilogue).push_back(kernel.back());
  }
}

void ProgramPoints::add(size_t begin, size_t end) {
  while (begin < end) {
    const size_t length = std::min(end - begin, 64 - begin % 64);
    words_[begin / 64] |= ~uint64_t{0} >> (64 - length) << begin % 64;
    begin += length;
  }
}

void ProgramPoints::flip(const ProgramPoints& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_xor{});
}

int ProgramPoints::countShared(const ProgramPoints& other) const {
  int count = 0;
  for (size_t word = 0; word < words_.size(); ++word)
    if (const uint64_t shared = words_[word] & other.words_[word]; shared != 0)
      count += std::popcount(shared);
  return count;
}

bool ProgramPoints::interferesWith(const ProgramPoints& other) const {
  for (size_t word = 0; word < words_.size(); ++word)
    if ((words_[word] & other.words_[word]) != 0) return true;
  return false;
}

LiveRanges::LiveRanges(const LoopBody& body, const VirtualRegisters& virtuals, const LoopLayout& layout)
    : kernelBegin(1 + layout.hoisted.size() + layout.prologue.size()),
      kernelEnd(kernelBegin + layout.kernel.size()) {
  count = kernelEnd + layout.epilogue.size() + 1;
  Ranges outside(virtuals.count());
  std::vector<bool> live(virtuals.count());
  for (const LiveOut& exit : body.liveOuts) {
    if (exit.branch + 1 < body.size()) continue;
    const uint32_t unit = virtuals.of(body.values[exit.ref.value]);
    live[unit] = true;
    outside[unit].emplace_back(count - 1, count);
  }
  walkBack(body, virtuals, layout.epilogue, kernelEnd, live, outside);
  const std::vector<bool> forEpilogue = live;
  // The first walk finds what the kernel needs of the pass before it.
  for (int walk = 0; walk < 2; ++walk) {
    inKernel.assign(virtuals.count(), {});
    addTo(live, forEpilogue);
    walkBack(body, virtuals, layout.kernel, kernelBegin, live, inKernel);
  }
  if (!layout.prologue.empty()) addTo(live, forEpilogue);
  walkBack(body, virtuals, layout.prologue, 1 + layout.hoisted.size(), live, outside);
  walkBack(body, virtuals, layout.hoisted, 1, live, outside);
  // What an earlier branch hands out keeps its registers throughout, so the work on that way cannot touch
  // them.
  for (const LiveOut& exit : body.liveOuts) {
    if (exit.branch + 1 == body.size()) continue;
    const uint32_t unit = virtuals.of(body.values[exit.ref.value]);
    outside[unit].emplace_back(0, count);
    inKernel[unit] = {{kernelBegin, kernelEnd}};
  }

  busy.assign(virtuals.count(), ProgramPoints(count));
  for (uint32_t unit = 0; unit < virtuals.count(); ++unit) {
    if (live[unit]) busy[unit].add(0, 1);
    for (const Ranges* ranges : {&outside, &inKernel})
      for (const auto& [begin, end] : (*ranges)[unit]) busy[unit].add(begin, end);
  }
}

ProgramPoints LiveRanges::widened(uint32_t unit, size_t distance) const {
  ProgramPoints wide = busy[unit];
  distance = std::min(distance, (kernelEnd - kernelBegin) / 2);
  for (const auto& [begin, end] : inKernel[unit]) {
    const size_t before = std::min(distance, begin - kernelBegin);
    const size_t after = std::min(distance, kernelEnd - end);
    wide.add(begin - before, end + after);
    wide.add(kernelEnd - (distance - before), kernelEnd);
    wide.add(kernelBegin, kernelBegin + distance - after);
  }
  return wide;
}

}  // namespace asmopt
