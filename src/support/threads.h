#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace asmopt {

/// The threads of a run. Loops may be nested, and share them.
class Threads {
 public:
  /// 0 is one for each core.
  explicit Threads(unsigned count);

  /// Calls `work` for each index below `count`, starting them in order. After an exception it starts no more,
  /// and throws that of the lowest index.
  void forEach(size_t count, const std::function<void(size_t)>& work);

 private:
  std::atomic<int> spare_;
};

}  // namespace asmopt
