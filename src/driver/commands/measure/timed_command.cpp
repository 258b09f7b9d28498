#include "driver/commands/measure/timed_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "support/location.h"
#include "support/signal_delay.h"

namespace asmopt {
namespace {

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

constexpr long kTailBytes = 4096;
constexpr std::chrono::milliseconds kPollInterval{2};

std::string tailOf(std::FILE* file) {
  if (std::fseek(file, -kTailBytes, SEEK_END) != 0 && std::fseek(file, 0, SEEK_SET) != 0) return "";
  std::string text(kTailBytes, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file));
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text;
}

/// Returns the error number.
int spawn(const std::string& command, const std::string& path, std::FILE* out, std::FILE* errors,
          pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  // The path is a parameter, so the shell never reads it as code.
  std::array<std::string, 5> words{"/bin/sh", "-c", command + " \"$1\"", "sh", path};
  std::array<char*, words.size() + 1> arguments{};
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  const int error = posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// The child's status, or nothing if it had to be killed.
std::optional<int> awaitExit(pid_t child, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) != child) {
    if (delayedSignal() != 0 || std::chrono::steady_clock::now() > deadline) {
      ::kill(-child, SIGKILL);
      // One that hangs inside a GPU driver may not die, so it is not waited for.
      ::waitpid(child, &status, WNOHANG);
      return std::nullopt;
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return status;
}

}  // namespace

CommandTime timeCommand(const std::string& command, const std::string& path, int seconds) {
  const File out(std::tmpfile());
  const File errors(std::tmpfile());
  if (!out || !errors) throw InputError("cannot create a temporary file for --measure");
  // The command has a process group of its own, which a terminal's interrupt does not reach.
  const SignalDelay untilItIsKilled;
  pid_t child = 0;
  if (const int error = spawn(command, path, out.get(), errors.get(), child); error != 0)
    return {.trouble = fmt::format("the shell did not start: {}", std::strerror(error))};
  const std::optional<int> status = awaitExit(child, seconds);
  unwindIfSignalled();
  if (!status) return {.trouble = fmt::format("the command did not end within {} s", seconds)};
  if (*status != 0) {
    const std::string said = tailOf(errors.get());
    return {.trouble =
                fmt::format("the command ended with {} {}{}{}", WIFEXITED(*status) ? "status" : "signal",
                            WIFEXITED(*status) ? WEXITSTATUS(*status) : WTERMSIG(*status),
                            said.empty() ? "" : ": ", said.substr(said.rfind('\n') + 1))};
  }
  return readPrintedTime(tailOf(out.get()));
}

}  // namespace asmopt
