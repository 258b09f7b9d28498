// A signal that ends the process would leave temporary files and child processes behind. While a SignalDelay
// lives, the signal is only noted: the work unwinds, and the last delay to go ends the process with it.
#pragma once

#include <sys/types.h>

namespace asmopt {

class SignalDelay {
 public:
  /// Throws InputError if a signal has come already.
  SignalDelay();
  ~SignalDelay();
  SignalDelay(const SignalDelay&) = delete;
  SignalDelay& operator=(const SignalDelay&) = delete;
};

/// The signal that is being delayed, or 0.
int delayedSignal();

/// Throws InputError if there is one.
void unwindIfSignalled();

/// Returns the status of `waitpid`. A delayed signal is passed on to the child, and unwinds once that has
/// ended.
int waitForChild(pid_t child);

}  // namespace asmopt
