// Pairs the instructions of two programs by id.
#include "driver/pipeline/changes.h"

#include <algorithm>

namespace asmopt {

ChangeCounts countChanges(const Program& input, const Program& result) {
  std::vector<uint32_t> positionOf(result.nextId, kNone);
  ChangeCounts counts;
  for (uint32_t position = 0; position < input.items.size(); ++position) {
    if (!input.items[position].isInstruction()) continue;
    positionOf.at(input.items[position].id) = position;
    ++counts.removed;
  }

  // The longest increasing subsequence of the old positions is what stayed in place.
  std::vector<uint32_t> smallestEnds;
  for (const Instruction& item : result.items) {
    if (!item.isInstruction()) continue;
    const uint32_t position = positionOf.at(item.id);
    if (position == kNone) {
      ++counts.inserted;
      continue;
    }
    --counts.removed;
    const Instruction& old = input.items[position];
    if (item.fields != old.fields || item.reuseA != old.reuseA || item.reuseB != old.reuseB)
      ++counts.rewritten;
    if (smallestEnds.empty() || position > smallestEnds.back()) {
      smallestEnds.push_back(position);
    } else {
      *std::ranges::lower_bound(smallestEnds, position) = position;
      ++counts.moved;
    }
  }
  return counts;
}

}  // namespace asmopt
