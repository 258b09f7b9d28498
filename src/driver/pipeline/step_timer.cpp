// Reads the thread's own clock, so that jobs that run side by side do not count each other.
#include "driver/pipeline/step_timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "report/plain_text.h"

namespace asmopt {
namespace {

double threadSeconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

StepTimer::StepTimer() : last_(threadSeconds()) {}

void StepTimer::finished(std::string_view step) {
  auto entry = std::ranges::find_if(seconds_, [&](const auto& known) { return known.first == step; });
  if (entry == seconds_.end()) entry = seconds_.emplace(entry, step, 0);
  const double now = threadSeconds();
  entry->second += now - std::exchange(last_, now);
}

std::string StepTimer::table(std::string_view file) const {
  double total = 0;
  std::string text = fmt::format("Processor time for {}\n", printable(file));
  for (const auto& [step, seconds] : seconds_) {
    text += fmt::format("  {:16}{:9.1f} ms\n", step, seconds * 1000);
    total += seconds;
  }
  return text + fmt::format("  {:16}{:9.1f} ms\n", "total", total * 1000);
}

}  // namespace asmopt
