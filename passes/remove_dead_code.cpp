// Arithmetic goes if neither the loop nor the code after it reads its result. Loads stay, since they may
// fault.
#include <algorithm>

#include "passes/passes.h"

namespace asmopt {
namespace {

void removeDeadCode(LoopBody& body, const LoopSite& /*site*/, int /*variant*/) {
  for (bool removed = true; std::exchange(removed, false);) {
    const std::vector<uint32_t> readers = countReaders(body);
    const auto isUnread = [&readers](const ValueOperand& port) {
      return std::ranges::all_of(port.writes, [&readers](uint32_t value) { return readers[value] == 0; });
    };
    for (uint32_t op = 0; op < body.size(); ++op) {
      if (!body.stays(op) || !body.op(op).isPure() || !std::ranges::all_of(body.ports[op], isUnread))
        continue;
      body.fates[op] = Fate::Removed;
      for (const ValueOperand& port : body.ports[op])
        for (const uint32_t value : port.writes) body.values[value].tuple = kNone;
      removed = true;
    }
  }
}

}  // namespace

const Pass kRemoveDeadCodePass = loopPass(
    "remove-dead-code", "In loops, drop arithmetic whose result nothing reads", {.simplify = removeDeadCode});

}  // namespace asmopt
