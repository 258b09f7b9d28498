#include "support/threads.h"

#include <exception>
#include <thread>
#include <vector>

namespace asmopt {

Threads::Threads(unsigned count)
    : spare_(static_cast<int>(count != 0 ? count : std::thread::hardware_concurrency()) - 1) {}

void Threads::forEach(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto runNext = [&] {
    const size_t index = next++;
    try {
      if (index < count) work(index);
    } catch (...) {
      failures[index] = std::current_exception();
      next = count;
    }
    return index + 1 < count;
  };
  std::vector<std::jthread> helpers;
  do {
    // A thread that another loop has let go may join at any time.
    for (int spare = spare_; spare > 0 && next + helpers.size() + 1 < count;) {
      if (!spare_.compare_exchange_weak(spare, spare - 1)) continue;
      --spare;
      helpers.emplace_back([&] {
        while (runNext()) {
        }
        ++spare_;
      });
    }
  } while (runNext());
  ++spare_;  // while this one only waits
  helpers.clear();
  --spare_;
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace asmopt
