#include "support/signal_delay.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <system_error>

#include "support/location.h"

namespace asmopt {
namespace {

// The handler and a new delay each write one of these and then read the other, so one sees the other's write.
std::atomic<int> notedSignal = 0;
std::atomic<int> livingDelays = 0;

void endWith(int signal) {
  std::signal(signal, SIG_DFL);
  ::raise(signal);
}

void noteSignal(int signal) {
  notedSignal = signal;
  if (livingDelays == 0) endWith(signal);
}

void installHandlers() {
  // Without SA_RESTART, so that a call that blocks returns.
  struct sigaction note{};
  note.sa_handler = noteSignal;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU}) {
    struct sigaction before{};
    ::sigaction(signal, nullptr, &before);
    if (before.sa_handler == SIG_DFL) ::sigaction(signal, &note, nullptr);
  }
}

void endDelay() {
  if (--livingDelays == 0 && notedSignal != 0) endWith(notedSignal);
}

}  // namespace

SignalDelay::SignalDelay() {
  static std::once_flag installed;
  std::call_once(installed, installHandlers);
  ++livingDelays;
  if (notedSignal == 0) return;
  endDelay();
  unwindIfSignalled();
}

SignalDelay::~SignalDelay() { endDelay(); }

int delayedSignal() { return notedSignal; }

void unwindIfSignalled() {
  if (notedSignal != 0) throw InputError("interrupted by a signal");
}

int waitForChild(pid_t child) {
  int status = 0;
  while (true) {
    if (notedSignal != 0) ::kill(child, notedSignal);
    if (::waitpid(child, &status, 0) == child) break;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot wait for a program");
  }
  unwindIfSignalled();
  return status;
}

}  // namespace asmopt
