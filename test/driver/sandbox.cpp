#include "driver/sandbox.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/catch.h"

namespace asmopt {

Ran Sandbox::run(std::string_view command) {
  const std::string script = streams_.write(
      "script", fmt::format("cd '{}'\nSOURCE='{}' BUILD=$(dirname '{}')\nPATH=$BUILD:$PATH\n{}\n", path(),
                            ASMOPT_SOURCE_DIR, ASMOPT_BINARY, command));
  const std::string line = fmt::format("bash -e -o pipefail '{0}' </dev/null >'{0}.out' 2>'{0}.err'", script);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): the tests are scripts
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, fileText(script + ".out"), fileText(script + ".err")};
}

Ran Sandbox::run(std::string_view command, int status) {
  Ran ran = run(command);
  INFO(std::string(command) + "\n" + ran.out + ran.err);
  REQUIRE(ran.status == status);
  return ran;
}

bool Sandbox::has(std::string_view name) const { return ::access(path(name).c_str(), F_OK) == 0; }

}  // namespace asmopt
