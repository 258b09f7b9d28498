#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/memory/kernel_trace.h"

namespace asmopt {

/// Accesses by where in LDS they lie. Of those with the same bytes and `lds=` name, it holds the first.
class AccessIndex {
 public:
  /// Returns whether it is the first.
  bool add(const KernelTrace::Access& access) {
    const LdsFootprint bytes = access.footprint;
    widest_ = std::max(widest_, bytes.end() - bytes.begin());
    return byBegin_.try_emplace({bytes.begin(), bytes.pattern, access.item->ldsBuffer}, &access).second;
  }

  /// Those that neither end before the bytes nor begin after them, in the order of the trace.
  [[nodiscard]] std::vector<const KernelTrace::Access*> near(LdsFootprint bytes) const {
    std::vector<const KernelTrace::Access*> found;
    for (auto at = byBegin_.lower_bound({bytes.begin() - widest_, nullptr, 0});
         at != byBegin_.end() && at->second->footprint.begin() < bytes.end(); ++at)
      if (at->second->footprint.end() > bytes.begin()) found.push_back(at->second);
    std::ranges::sort(found);
    return found;
  }

 private:
  std::map<std::tuple<int64_t, const LdsPattern*, uint16_t>, const KernelTrace::Access*> byBegin_;
  int64_t widest_ = 0;
};

}  // namespace asmopt
