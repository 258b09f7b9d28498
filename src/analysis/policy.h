#pragma once

#include <cstdint>

namespace asmopt {

enum class MemoryWaits : uint8_t { Auto, Keep, Lds, All };
enum class WmmaNopTable : uint8_t { Llvm22, Isa };

/// The user's choice of rules. Insertion, checking, scheduling and validation all follow the same one.
struct Policy {
  bool disputedRules = true;  // --rules=all
  bool repair = true;         // not --no-repair
  MemoryWaits memoryWaits = MemoryWaits::Auto;
  WmmaNopTable wmmaNops = WmmaNopTable::Llvm22;
  bool coexecution = true;       // insert-nops(coexecution=...)
  uint32_t wmmaHidesVaVdst = 0;  // insert-waits(wmma-distance=N); 0 is off
};

}  // namespace asmopt
