#include "passes/slot_schedule/board.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace asmopt::slots {

Board::Board(const std::vector<Node>& nodes, const std::vector<Path>& paths, int slotsPerInterval)
    : nodes_(nodes),
      slotsPerInterval_(slotsPerInterval),
      previousInPath_(nodes.size()),
      waiters_(nodes.size()),
      slots_(nodes.size(), kUnplaced) {
  std::iota(previousInPath_.begin(), previousInPath_.end(), 0);
  for (const Path& path : paths)
    for (size_t i = 1; i < path.nodes.size(); ++i) previousInPath_[path.nodes[i]] = path.nodes[i - 1];

  for (uint32_t i = 0; i < nodeCount(); ++i)
    for (const uint32_t awaited : nodes[i].waitsFor) waiters_[awaited].push_back(i);

  int matrixOps = 0;
  for (uint32_t i = 0; i < nodeCount(); ++i)
    if (nodes[i].work == Work::Matrix) slots_[i] = slotsPerInterval * matrixOps++;
  const auto intervals = static_cast<size_t>(std::max(matrixOps - 1, 0));
  inInterval_.resize(intervals);
  inSlot_.resize(intervals * static_cast<size_t>(slotsPerInterval));
}

int Board::firstWaitFor(uint32_t index) const {
  if (waiters_[index].empty()) return slotCount() + nodes_[index].matrixOpsBeforeLaterUse * slotsPerInterval_;
  int first = slotCount();
  for (const uint32_t waiter : waiters_[index]) {
    const bool hasSlot = isPlaced(waiter) && nodes_[waiter].work != Work::Matrix;
    first = std::min(first, hasSlot ? slots_[waiter] : latest_[waiter]);
  }
  return first;
}

void Board::place(uint32_t index, int slot, int places) {
  slots_[index] = slot;
  if (slot == kBeforeFirst || slot == slotCount()) return;
  inSlot_[static_cast<size_t>(slot)] += places;
  ++inInterval_[static_cast<size_t>(slot / slotsPerInterval_)][nodes_[index].work];
}

void Board::updateBounds() {
  earliest_.assign(nodes_.size(), kBeforeFirst);
  latest_.assign(nodes_.size(), slotCount());
  for (uint32_t i = 0; i < nodeCount(); ++i) {
    earliest_[i] = std::max(slots_[i], earliest_[previousInPath_[i]]);
    for (const uint32_t before : nodes_[i].after) earliest_[i] = std::max(earliest_[i], earliest_[before]);
  }
  for (uint32_t i = nodeCount(); i-- > 0;) {
    if (isPlaced(i)) latest_[i] = slots_[i] - (nodes_[i].work == Work::Matrix ? 1 : 0);
    latest_[previousInPath_[i]] = std::min(latest_[previousInPath_[i]], latest_[i]);
    for (const uint32_t before : nodes_[i].after) latest_[before] = std::min(latest_[before], latest_[i]);
  }
}

std::vector<uint32_t> Board::order() const {
  std::vector<uint32_t> result(nodes_.size());
  std::iota(result.begin(), result.end(), 0);
  std::ranges::sort(result, {},
                    [&](uint32_t i) { return std::tuple(slots_[i], nodes_[i].work != Work::Matrix, i); });
  return result;
}

}  // namespace asmopt::slots
