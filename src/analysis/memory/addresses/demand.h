// Which registers the value analysis must follow, found backwards from the LDS addresses. Of a register that
// leads to an address it also finds how many low bits do: a loop counter whose last bit picks a buffer then
// has two states, not one for each trip. Registers that only lead to a branch or to `exec` are followed too,
// but never tell two states apart.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/cfg.h"

namespace asmopt {

struct Demand {
  struct Entry {
    Reg unit;
    uint8_t addressBits;  // 0 if it leads to none
  };
  std::vector<std::vector<Entry>> atStart;  // by block
  std::vector<bool> leadsToLds;             // by block
  std::vector<bool> isNeeded;               // by position: it writes a register that is followed
  std::vector<Reg> subroutineResults;       // all that a call of the file's own code may write
};

/// For the accesses in the blocks that `wanted` marks, or in all if it is empty.
Demand findDemand(const Program& program, const std::vector<bool>& wanted = {});

/// A DS access, a fill or a drain. A flat access may reach LDS too, but its address is never known.
inline bool namesLds(const Instruction& item) {
  return item.isInstruction() &&
         (item.isAny({Trait::LdsFill, Trait::LdsDrain}) ||
          (item.is(Trait::Ds) && !item.is(Trait::Gds) && item.isAny({Trait::Load, Trait::Store})));
}

/// The register that holds the LDS address of such an instruction. For a tensor, the first of its descriptor.
Reg ldsAddressRegister(const Instruction& item);

}  // namespace asmopt
