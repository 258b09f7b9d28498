#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_set>

namespace asmopt {

/// What the searches on one kernel share.
struct SearchState {
  std::function<void(std::string_view what, double fraction)> progress;  // may be empty
  int wavesPerSimd = 0;  // from --waves-per-simd; 0 keeps the occupancy
  /// Hashes of code that a pass has tried and could not improve, so that a later round skips it.
  std::unordered_set<uint64_t> settled;
};

}  // namespace asmopt
