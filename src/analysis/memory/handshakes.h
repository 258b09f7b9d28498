// Whether the waves of a kernel may synchronize through flags in memory, and what must then keep its order.
//
// One wave accesses data and then writes a flag (a release); another reads the flag (an acquire) and then
// accesses the data. At workgroup scope LLVM spells both as plain accesses, at most beside a wait
// (AMDGPUUsage, "Memory Model"). So any access is taken for a flag unless it is proved to be `OnlyData`, and
// any access for data if it conflicts with one on the other side of a flag.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/cfg.h"

namespace asmopt {

enum class Touch : uint8_t { LdsRead, LdsWrite, GlobalRead, GlobalWrite, Count };
using Touches = EnumSet<Touch>;

constexpr Touches kReads{Touch::LdsRead, Touch::GlobalRead};
constexpr Touches kWrites{Touch::LdsWrite, Touch::GlobalWrite};
constexpr Touches kTouchesLds{Touch::LdsRead, Touch::LdsWrite};
constexpr Touches kTouchesGlobal{Touch::GlobalRead, Touch::GlobalWrite};

/// What an instruction does to the memory that waves share.
Touches touchesOf(const Instruction& op);

/// The part of that by which it could be a flag.
Touches flagTouchesOf(const Instruction& op);

struct Handshakes {
  Touches flags = kReads | kWrites;  // the kinds of flag access that have a partner
  Touches afterAcquire = flags;      // what must stay behind a flag read
  Touches beforeRelease = flags;     // what must stay ahead of a flag write

  [[nodiscard]] bool isFlag(const Instruction& op) const { return flagTouchesOf(op).hasAny(flags); }
  [[nodiscard]] bool acquires(const Instruction& op) const {
    return flagTouchesOf(op).hasAny(flags & kReads);
  }
  [[nodiscard]] bool releases(const Instruction& op) const {
    return flagTouchesOf(op).hasAny(flags & kWrites);
  }
  [[nodiscard]] uint64_t hash() const {
    return flags.hash() + afterAcquire.hash() * 17 + beforeRelease.hash() * 289;
  }
};

/// By the first block of each kernel or function: whether its waves may run code that accesses memory and is
/// not understood, or not written in it.
std::vector<bool> findKernelsOutOfSight(const Program& program);

/// Likewise.
std::vector<Handshakes> findHandshakes(const Program& program, const Cfg& cfg);

}  // namespace asmopt
