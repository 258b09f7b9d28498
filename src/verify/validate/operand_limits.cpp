// Terms do not see which register holds them, but the encoding and the chip do. Instructions have no partners
// here, so a breach of the result is excused by the same breach in the same operation of the original.
#include <fmt/core.h>

#include <map>

#include "ir/forms/constraints.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {

void checkOperandLimits(Pairing& pairing) {
  const Chip chip = pairing.after.program.target.chip;
  std::optional<std::map<uint64_t, Breaches>> excused;  // by signature
  for (const Instruction& item : pairing.after.program.items) {
    const Breaches breaches = breachesOf(item, chip);
    if (breaches.empty()) continue;
    if (!excused) {
      excused.emplace();
      for (const Instruction& old : pairing.before.program.items)
        (*excused)[old.signature] |= breachesOf(old, chip);
    }
    for (const Breach breach : allOf<Breach>())
      if (breaches.has(breach) && !(*excused)[item.signature].has(breach))
        pairing.reject("operand-limits", &item, nullptr,
                       fmt::format("{} {}", quoted(pairing.after, item), describe(breach)));
  }
}

}  // namespace asmopt::validator
