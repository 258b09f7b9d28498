// Puts wait states or VALU slots between the two instructions of each hazard row, as many as the shortest
// path lacks. It moves nothing. Where no nop cures a hazard it adds the working instruction that does, and
// any wait that this calls for.
#include <array>

#include "emit/repair/repair.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr std::array kNopOptions{PassOption{"coexecution", 1, 0, 1,
                                            "VALU instructions run beside WMMAs and need slots "
                                            "after them; false only if the hardware has it turned off"}};

}  // namespace

const Pass kInsertNopsPass{
    .name = "insert-nops",
    .summary = "Insert the missing wait states and VALU slots, across the whole graph",
    .options = kNopOptions,
    .run = [](const PassRun& run) { return insertNops(run.kernel); },
    .configure = [](const PassOptions& options,
                    Policy& policy) { policy.coexecution = options.at("coexecution") != 0; }};

}  // namespace asmopt
