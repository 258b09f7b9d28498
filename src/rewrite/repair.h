// Closing gaps without moving anything. Every pass that changes code ends with this.
#pragma once

#include "rewrite/pass.h"

namespace asmopt {

/// Inserts the missing waits. Returns whether anything changed.
bool insertWaits(Editor& editor, PassContext& context);

/// The same, after it has proved which LDS accesses are apart, and with the waits that cure races.
bool insertWaitsByAddresses(Editor& editor, PassContext& context);

/// Inserts the missing nops, and the waits that those in turn call for. Returns whether anything changed.
bool insertNops(Editor& editor, PassContext& context);

/// The gaps that are not harmless.
size_t countOpenGaps(const Program& program, const Policy& policy);

/// Stops tolerating the input's gaps that are closed now. Due before and after a change of operands, since
/// the step that follows is validated against the program as it stands.
void forgetClosedGaps(const Program& program, PassContext& context);

/// Whether the gap is one of the input's own that is to stay open.
bool isTolerated(const Gap& gap, const PassContext& context);
bool isToleratedAs(const Gap& gap, Tolerance why, const PassContext& context);

/// Records that the program as it stands has no gap to close, which saves looking.
void markRepaired(const Program& program, PassContext& context);

/// Tells the next repair of this program that it has no other gaps than these.
void noteKnownGaps(const Program& program, std::span<const Gap> gaps, PassContext& context);

}  // namespace asmopt
