#include "analysis/flow/lane_stores.h"

namespace asmopt {

bool holdsAnyOf(const RegisterSet& set, RegRange regs) {
  for (Reg unit = regs.first; unit < regs.end(); ++unit)
    if (set[unit]) return true;
  return false;
}

bool readsAnyOf(const Instruction& item, const RegisterSet& set) {
  return std::ranges::any_of(item.operands(),
                             [&](const Operand& each) { return each.read && holdsAnyOf(set, each.regs); });
}

RegisterSet findLaneStores(std::span<const Instruction> kernel) {
  RegisterSet stores;
  for (RegisterSet known = ~stores; std::exchange(known, stores) != stores;) {
    for (const Instruction& item : kernel) {
      // Any other fills those lanes from what its sources have there.
      if (!item.is(Trait::WriteLane) &&
          !(item.is(Trait::IgnoresExec) && stores.any() && readsAnyOf(item, stores)))
        continue;
      for (const Operand& operand : item.operands())
        for (Reg unit = operand.regs.first; operand.written && unit < operand.regs.end(); ++unit)
          stores[unit] = true;
    }
  }
  return stores;
}

}  // namespace asmopt
