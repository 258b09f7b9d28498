#include "trust/flags.h"

namespace asmopt::trust {
namespace {

using enum Unit;

// Each write is the bit above its read.
constexpr unsigned kLdsRead = 1;
constexpr unsigned kLdsWrite = 2;
constexpr unsigned kGlobalRead = 4;
constexpr unsigned kGlobalWrite = 8;
constexpr unsigned kReads = kLdsRead | kGlobalRead;
constexpr unsigned kWrites = kLdsWrite | kGlobalWrite;

unsigned usesOf(const Effect& effect) {
  const bool atomic = effect.line->form->atomic;
  switch (effect.unit) {
    case ScalarLoad:
    case Load:
    case CoherentLoad: return kGlobalRead;
    case Store: return kGlobalWrite | (atomic ? kGlobalRead : 0);
    case FlatLoad: return kReads;
    case FlatStore: return kWrites;
    case LdsRead: return kLdsRead;
    case LdsWrite: return kLdsWrite | (atomic ? kLdsRead : 0);
    case Fill:
    case TensorFill: return kGlobalRead | kLdsWrite;
    case Drain: return kLdsRead | kGlobalWrite;
    default: return 0;
  }
}

unsigned possibleFlagUsesOf(const Effect& effect) {
  constexpr EnumSet<Unit> kNeverFlags{ScalarLoad, Fill, TensorFill, Drain};
  return kNeverFlags.has(effect.unit) ? 0 : usesOf(effect) & (effect.isObserved ? kReads | kWrites : kWrites);
}

bool conflict(unsigned one, unsigned other) {
  return (((one & kWrites) | (one & kWrites) >> 1 | (one & kReads) << 1) & other) != 0;
}

}  // namespace

Flags::Flags(Chip chip, const std::map<uint64_t, Effect>& effects) : gfx9_(chip != Chip::Gfx1250) {
  for (const auto& [name, read] : effects) {
    if ((usesOf(read) & kGlobalWrite) != 0) epochsWithStore_.insert(read.epoch);
    for (const auto& [otherName, write] : effects) {
      const bool isApart =
          read.line->ldsName != 0 && write.line->ldsName != 0 && read.line->ldsName != write.line->ldsName;
      const unsigned reads =
          possibleFlagUsesOf(read) & possibleFlagUsesOf(write) >> 1 & (isApart ? kGlobalRead : kReads);
      if (reads == 0 || read.epoch != write.epoch) continue;
      flagUses_[read.order] |= reads;
      flagUses_[write.order] |= reads << 1;
    }
  }
  size_t firstAcquire = SIZE_MAX;
  size_t lastRelease = 0;
  for (const auto& [name, effect] : effects) {
    if ((asFlag(effect) & kReads) != 0) firstAcquire = std::min(firstAcquire, effect.order);
    if ((asFlag(effect) & kWrites) != 0) lastRelease = std::max(lastRelease, effect.order);
  }
  for (const auto& [name, effect] : effects) {
    if (effect.order < lastRelease) beforeReleases_ |= usesOf(effect);
    if (effect.order > firstAcquire) afterAcquires_ |= usesOf(effect);
  }
}

unsigned Flags::asFlag(const Effect& effect) const {
  const auto found = flagUses_.find(effect.order);
  return found == flagUses_.end() ? 0 : found->second;
}

bool Flags::guardsLoad(const Effect& earlier, const Effect& later) const {
  return (usesOf(earlier) & kGlobalRead) != 0 && later.unit == Barrier &&
         !later.line->code.starts_with("s_barrier_wait") && epochsWithStore_.contains(later.epoch + 1);
}

bool Flags::keepOrder(const Effect& earlier, const Effect& later) const {
  return (asFlag(earlier) != 0 && asFlag(later) != 0) ||
         ((asFlag(earlier) & kReads) != 0 && conflict(usesOf(later), beforeReleases_)) ||
         ((asFlag(later) & kWrites) != 0 && conflict(usesOf(earlier), afterAcquires_));
}

bool Flags::needWait(const Effect& earlier, const Effect& later) const {
  constexpr EnumSet<Unit> kDs{LdsRead, LdsWrite};
  constexpr EnumSet<Unit> kVmem{Load, CoherentLoad, Store, Fill};
  // `InFlight` finishes a flat access with its global side, and does not say when its LDS side is done.
  if (earlier.unit == FlatLoad || earlier.unit == FlatStore || later.unit == FlatStore) return false;
  const bool oneQueue = (kDs.has(earlier.unit) && kDs.has(later.unit)) ||
                        (gfx9_ && kVmem.has(earlier.unit) && kVmem.has(later.unit));
  return !oneQueue && keepOrder(earlier, later);
}

}  // namespace asmopt::trust
