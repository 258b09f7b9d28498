// Every pass. Each is in the file or folder of its name.
#pragma once

#include "passes/pass.h"

namespace asmopt {

#define ASMOPT_PASS(pass, level) extern const Pass pass;
#include "passes/registry.inc"
#undef ASMOPT_PASS

/// What `exchange` does, for those who compare programs. Returns whether there was any directive.
bool expandExchanges(Editor editor);

}  // namespace asmopt
