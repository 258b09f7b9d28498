#include "driver/crash_guard.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <new>

#include "support/signal_delay.h"

namespace asmopt {
namespace {

/// SIGKILL is how the system ends a process that takes too much memory.
bool isCrash(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE ||
         signal == SIGKILL;
}

/// Returns whether another attempt can get further.
bool blameRunningInputs(std::span<InputRecord> records, int signal) {
  const auto running =
      std::ranges::count_if(records, [](const InputRecord& each) { return each.isRunning.load(); });
  for (InputRecord& record : records) {
    if (!record.isRunning.exchange(false)) continue;
    record.mustRunAlone = running > 1;
    if (running == 1) record.crashSignal = signal;
  }
  return running > 0;
}

}  // namespace

ExitStatus guardAgainstCrashes(size_t inputs,
                               const std::function<ExitStatus(std::span<InputRecord>)>& attempt) {
  const size_t bytes = inputs * sizeof(InputRecord);
  void* const shared = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [bytes](void* memory) { ::munmap(memory, bytes); };
  const std::unique_ptr<void, decltype(unmap)> owner(shared, unmap);
  const std::span records(static_cast<InputRecord*>(shared), inputs);
  std::ranges::uninitialized_value_construct(records);

  const pid_t parent = ::getpid();
  while (true) {
    const pid_t child = ::fork();
    // Whoever ends the parent means the run.
    if (child == 0) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (child == 0 && ::getppid() != parent) ::raise(SIGKILL);
    if (child <= 0) return attempt(records);
    const SignalDelay untilItHasCleanedUp;
    const int status = waitForChild(child);
    if (WIFEXITED(status)) return static_cast<ExitStatus>(WEXITSTATUS(status));
    const int signal = WTERMSIG(status);
    if (isCrash(signal) && blameRunningInputs(records, signal)) continue;
    ::raise(signal);
    return ExitStatus::Rejected;
  }
}

}  // namespace asmopt
