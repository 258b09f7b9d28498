// Puts a wait before each instruction that would meet an operation in flight, with the loosest count that
// holds on every path. It reads the whole graph, and moves nothing. A wait that a loop needs
// only on its first trip goes before the loop. It first evaluates the LDS
// addresses: a race that a wait can cure gets one, and what they prove stays on the accesses for the passes
// that follow.
#include <array>

#include "passes/passes.h"
#include "rewrite/repair.h"

namespace asmopt {
namespace {

constexpr std::array kWaitOptions{
    PassOption{"wmma-distance", 0, 0, 64,
               "in expert mode, leave out the va_vdst wait for a plain VALU this many WMMAs back; 0 is off. "
               "RISK: no source guarantees any distance, and a short one corrupts results silently"}};

bool runInsertWaits(Editor& editor, const PassOptions& /*options*/, PassContext& context) {
  return insertWaitsByAddresses(editor, context);
}

}  // namespace

const Pass kInsertWaitsPass{.name = "insert-waits",
                            .summary = "Insert the missing counter waits, across the whole graph",
                            .options = kWaitOptions,
                            .run = runInsertWaits,
                            .configure = [](const PassOptions& options, Policy& policy) {
                              policy.wmmaHidesVaVdst = static_cast<uint32_t>(options.at("wmma-distance"));
                            }};

}  // namespace asmopt
