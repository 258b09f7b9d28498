// The method is that of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
#include "analysis/flow/dominators.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace asmopt {
namespace {

std::vector<bool> findRoots(const Cfg& cfg) {
  std::vector<bool> roots;
  roots.reserve(cfg.blocks.size());
  for (const Block& block : cfg.blocks) roots.push_back(block.entry != EntryKind::None);
  for (const Subroutines& callees : cfg.subroutines)
    for (const uint32_t entry : callees.entries) roots[entry] = true;
  return roots;
}

std::vector<uint32_t> reversePostorder(const Cfg& cfg, const std::vector<bool>& roots) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(cfg.blocks.size());
  std::vector<std::pair<uint32_t, size_t>> stack;  // a block, and how many of its successors are done
  for (uint32_t root = 0; root < roots.size(); ++root) {
    if (!roots[root] || seen[root]) continue;
    seen[root] = true;
    for (stack.emplace_back(root, 0); !stack.empty();) {
      const auto [block, done] = stack.back();
      const std::vector<uint32_t>& successors = cfg.blocks[block].successors;
      if (done == successors.size()) {
        order.push_back(block);
        stack.pop_back();
        continue;
      }
      ++stack.back().second;
      if (seen[successors[done]]) continue;
      seen[successors[done]] = true;
      stack.emplace_back(successors[done], 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

Dominators::Dominators(const Cfg& cfg)
    : immediate_(cfg.blocks.size(), kNone), place_(cfg.blocks.size()), size_(cfg.blocks.size(), 1) {
  const std::vector<bool> roots = findRoots(cfg);
  order_ = reversePostorder(cfg, roots);
  std::vector<uint32_t> rank(cfg.blocks.size());
  for (uint32_t at = 0; at < order_.size(); ++at) rank[order_[at]] = at;
  // A far ancestor of each block makes a climb logarithmic: their distances are those of skew binary numbers.
  std::vector<uint32_t> far(cfg.blocks.size());
  std::iota(far.begin(), far.end(), 0);
  std::vector<uint32_t> depth(cfg.blocks.size());
  const auto hang = [&](uint32_t block, uint32_t parent) {
    immediate_[block] = parent;
    depth[block] = parent == kNone ? 0 : depth[parent] + 1;
    far[block] = parent == kNone ? block : parent;
    if (parent != kNone && depth[parent] - depth[far[parent]] == depth[far[parent]] - depth[far[far[parent]]])
      far[block] = far[far[parent]];
  };
  const auto common = [&](uint32_t one, uint32_t other) {
    while (one != other && one != kNone && other != kNone) {
      if (rank[one] < rank[other]) std::swap(one, other);
      one = far[one] != one && rank[far[one]] >= rank[other] ? far[one] : immediate_[one];
    }
    return one == other ? one : kNone;
  };

  std::vector<bool> known = roots;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const uint32_t block : order_) {
      if (roots[block]) continue;
      uint32_t found = block;
      for (const uint32_t before : cfg.blocks[block].predecessors)
        if (known[before] && before != block) found = found == block ? before : common(found, before);
      changed |= !known[block] || immediate_[block] != found;
      hang(block, found);
      known[block] = true;
    }
  }

  for (const uint32_t block : std::views::reverse(order_))
    if (immediate_[block] != kNone) size_[immediate_[block]] += size_[block];
  std::vector<uint32_t> nextPlace(cfg.blocks.size());
  uint32_t nextRootPlace = 0;
  for (const uint32_t block : order_) {
    uint32_t& next = immediate_[block] == kNone ? nextRootPlace : nextPlace[immediate_[block]];
    place_[block] = std::exchange(next, next + size_[block]);
    nextPlace[block] = place_[block] + 1;
  }
}

}  // namespace asmopt
