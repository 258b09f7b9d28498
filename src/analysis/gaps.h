#pragma once

#include <cstdint>
#include <vector>

#include "analysis/policy.h"
#include "ir/cfg.h"
#include "isa/rules.h"

namespace asmopt {

enum class Remedy : uint8_t {
  Wait,                  // `counter` must be at most `amount`
  ScalarNops,            // `amount` more wait states
  VectorNops,            // `amount` more VALU slots
  VectorMove,            // a real VALU instruction
  RefreshVccz,           // s_mov_b64 vcc, vcc
  WriteBackScalarCache,  // s_dcache_wb
  None,                  // no filler cures it
};

/// One rule that the code as written does not meet.
struct Gap {
  const Rule* rule = nullptr;
  const Instruction* consumer = nullptr;  // the instruction that comes too early
  const Instruction* producer = nullptr;  // null if the rule names none
  RegRange regs;                          // what links the two; may be empty
  Remedy remedy = Remedy::Wait;
  Counter counter = Counter::Vm;
  uint8_t amount = 0;
  bool disputed = false;    // a warning rather than an error
  bool harmless = false;    // the hardware makes it safe, as by counter capacity; waits are still inserted
  bool aliasGuess = false;  // it holds only if two LDS accesses overlap, which is not known
};

/// Every gap, in text order. Nothing is assumed to be repaired, so one missing wait shows at each use.
/// The pointers point into `program.items`.
std::vector<Gap> findGaps(const Program& program, const Cfg& cfg, const Policy& policy);

}  // namespace asmopt
