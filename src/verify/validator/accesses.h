// What an instruction does to memory, in the terms that the order and promise checks use.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "verify/validator/outline.h"

namespace asmopt::validator {

enum class Access : uint8_t {
  LdsRead,
  LdsWrite,
  Fill,   // memory to LDS; `GlobalSource` or `ScratchRead` is its other side
  Drain,  // LDS to memory; it is a `GlobalWrite` too
  GlobalSource,
  PlainLoad,  // global or scalar
  CoherentLoad,
  GlobalWrite,  // a store or an atomic
  ScratchRead,
  ScratchWrite,
  CacheControl,
  Export,
  Barrier,
  Priority,
  Unseen,  // what opaque code starts; it may write any register
  Count
};
using Accesses = EnumSet<Access>;

/// The accesses that an `lds=` annotation narrows to one buffer.
constexpr Accesses kLdsSide{Access::LdsRead, Access::LdsWrite, Access::Fill, Access::Drain};

/// A flat or buffer operation counts for every address space that it may reach.
Accesses accessesOf(const Instruction& item);

/// The earlier accesses that an instruction must not get ahead of.
struct Concern {
  Accesses always;
  Accesses inSameBuffer;  // unless both name an LDS buffer and the names differ
};

/// Of the operations seen so far, the one of each kind that comes latest in the result.
class LatestAccesses {
 public:
  struct Mark {
    uint32_t when = 0;
    uint32_t operation = kNone;
  };

  void add(Accesses accesses, uint16_t ldsBuffer, Mark mark);
  [[nodiscard]] Mark latest(const Concern& concern, uint16_t ldsBuffer) const;

 private:
  using Marks = EnumArray<Access, Mark>;

  Marks all_{};
  Marks unnamed_{};
  std::map<uint16_t, Marks> named_;
};

/// What holds for a whole kernel or function.
struct KernelFacts {
  bool hasWait = false;
  /// A barrier may publish a store, so a load that crosses it may see another value.
  bool storeReachesBarrier = false;
  /// A barrier may release another wave's store, so loads that are finished before it must stay so.
  bool barrierReachesStore = false;
};

/// By `Block::function`.
std::vector<KernelFacts> findKernelFacts(const Outline& outline);

}  // namespace asmopt::validator
