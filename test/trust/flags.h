// The executor's reading of LLVM's memory model: other waves run the same path, so a store and an observed
// load of one address space, with no barrier between them, may be a release and its acquire.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "trust/listing.h"

namespace asmopt::trust {

/// One operation on memory, or one barrier or call.
struct Effect {
  const Line* line = nullptr;
  Unit unit = Unit::Valu;
  size_t order = 0;
  std::set<uint64_t> unfinished;  // the earlier effects that are still in flight, by name
  int epoch = 0;                  // the barriers before it
  bool isObserved = false;
};

class Flags {
 public:
  Flags(Chip chip, const std::map<uint64_t, Effect>& effects);

  /// Whether another wave could tell if the two were issued in the other order.
  [[nodiscard]] bool keepOrder(const Effect& earlier, const Effect& later) const;
  /// Whether that order also takes the wait between them, if there is one.
  [[nodiscard]] bool needWait(const Effect& earlier, const Effect& later) const;

  /// Whether the first is a load, and the second a barrier that lets other waves go on to a store.
  [[nodiscard]] bool guardsLoad(const Effect& earlier, const Effect& later) const;

 private:
  [[nodiscard]] unsigned asFlag(const Effect& effect) const;

  bool gfx9_;
  std::map<size_t, unsigned> flagUses_;  // by order
  std::set<int> epochsWithStore_;
  unsigned beforeReleases_ = 0;
  unsigned afterAcquires_ = 0;
};

}  // namespace asmopt::trust
