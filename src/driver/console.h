// Standard error: messages, the log and the progress line. Safe to call from several threads.
#pragma once

#include <string_view>

#include "driver/options/options.h"

namespace asmopt {

void setUpConsole(const Options& options);

/// Whether text for this file descriptor is to be coloured.
bool wantsColour(Colour choice, int descriptor);

void printToStderr(std::string_view text);

/// Shown with -v, and with -vv.
void logInfo(std::string_view message);
void logTrace(std::string_view message);

/// Draws a line that the next message replaces. Does nothing unless standard error is a terminal.
void showProgress(std::string_view what, double fraction);
void clearProgress();

}  // namespace asmopt
