// The new offload driver generates code at the link, inside clang-linker-wrapper, whose jobs `-###` does not
// list. The wrapper is told to use the launcher as its linker, through a link in a temporary folder.
// Each function returns an exit status, and throws InputError.
#pragma once

#include "integrations/launcher/optimizer.h"

namespace asmopt::launcher {

/// For a job that `wrapsDeviceLinker`.
int runLinkerWrapper(CompilerJob wrapper, const Compilation& compilation, const Optimizer& optimizer);

/// Whether the launcher was started, under this name, as that linker.
bool isLinkerHook(const std::string& name);

/// `command` starts with that name.
int runAsLinker(Command command);

}  // namespace asmopt::launcher
