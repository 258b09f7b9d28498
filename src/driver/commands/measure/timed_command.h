// Runs the command of --measure on a file, and reads the time that it prints.
#pragma once

#include <string>

#include "driver/commands/measure/printed_time.h"

namespace asmopt {

/// Runs `command "path"` in the shell. After `seconds` it is killed, with all that it started. Throws
/// InputError if this program is interrupted meanwhile.
CommandTime timeCommand(const std::string& command, const std::string& path, int seconds);

}  // namespace asmopt
