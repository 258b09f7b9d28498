#pragma once

#include "ir/editor.h"

namespace asmopt {

/// Clears the matrix reuse hints that rule RU-SAFE does not allow. Returns whether there were any.
bool clearUnsafeReuseHints(Editor& editor);

/// Also sets all that it allows. Returns whether any changed.
bool setSafeReuseHints(Editor& editor);

}  // namespace asmopt
