// When a wait proves a memory operation finished. The validator keeps this account apart from the one
// that the passes use, so that one mistake cannot hide in both.
#pragma once

#include <array>
#include <vector>

#include "verify/validate/memory/accesses.h"

namespace asmopt::validator {

/// The operations on one counter that finish in a known order, or those of it that finish in any order.
struct Queue {
  enum class Kind : uint8_t {
    Ordered,
    OrderedDrains,
    WithOpaque,  // the ordered operations again, with each opaque item taken for one of them
    Unordered,
    Count
  };

  Counter counter = Counter::Vm;
  Kind kind = Kind::Ordered;

  [[nodiscard]] size_t index() const {
    return static_cast<size_t>(counter) * static_cast<size_t>(Kind::Count) + static_cast<size_t>(kind);
  }
  /// Whether `waits` finish an operation that has `younger` operations behind it.
  [[nodiscard]] bool isFinishedBy(const WaitCounts& waits, uint32_t younger) const {
    return waits.waitsOn(counter) && waits[counter] <= (kind == Kind::Unordered ? 0 : younger);
  }
  auto operator<=>(const Queue&) const = default;
};

/// An entry in a queue, and the accesses that are complete once it is finished.
struct Ticket {
  Queue queue;
  Accesses accesses;
};

/// Appends the tickets that an item takes.
void addTickets(const Outline& outline, const Instruction& item, std::vector<Ticket>& tickets);

/// Appends tickets that stand for whatever a caller or callee may have left in flight.
void addUnknownTickets(Target target, std::vector<Ticket>& tickets);

}  // namespace asmopt::validator
