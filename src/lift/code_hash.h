// A revision says that something has changed. These hashes say which regions have not, so that a later round
// can skip those that a pass has settled.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/program.h"

namespace asmopt {

/// Covers the order of the items and all that they say, since an edit gives an instruction new fields. A
/// filler counts by its meaning, so one that is rebuilt as it was changes nothing.
inline uint64_t hashOf(std::span<const Instruction> items) {
  uint64_t hash = 0;
  for (const Instruction& item : items) {
    if (!item.isFiller()) {
      hash = mixHash(
          hash + item.id + (uint64_t{item.ldsClass.ever} << 32U) + (uint64_t{item.ldsClass.inBlock} << 48U),
          reinterpret_cast<uintptr_t>(item.fields) + item.facts.hash());
    } else if (item.is(Trait::Wait)) {
      for (const Counter counter : allOf<Counter>()) hash = hash * 257 + item.waits[counter];
    } else {
      hash = mixHash(hash + item.imm, item.traits.hash() + item.facts.hash());
    }
  }
  return hash;
}

}  // namespace asmopt
