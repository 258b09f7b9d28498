// Keeps a crash on one input from ending the run on the others. The run goes on in a child process, and notes
// its progress in memory that outlives it. After a crash a new child starts again, without that input: the
// report needs what was lost, but nothing is written or printed twice.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <span>

#include "driver/exit_status.h"

namespace asmopt {

/// What the attempts so far have done with one input.
struct InputRecord {
  std::atomic<bool> isRunning = false;
  bool mustRunAlone = false;  // it was running beside others at a crash
  bool isWritten = false;
  bool isPrinted = false;
  int crashSignal = 0;
  ExitStatus status = ExitStatus::Done;
};

/// Calls `attempt` in a child process, and again after each crash during an input. Returns in the child that
/// gets through, and in the caller with that child's status. Another signal that ends a child ends the
/// caller.
ExitStatus guardAgainstCrashes(size_t inputs,
                               const std::function<ExitStatus(std::span<InputRecord>)>& attempt);

}  // namespace asmopt
