// What the passes share that give two values one register. A change is tried in place, and taken back unless
// the whole body still has an order.
#pragma once

#include <ranges>
#include <vector>

#include "lift/tuples.h"

namespace asmopt {

/// What a step may have to take back.
class Attempt {
 public:
  explicit Attempt(LoopBody& body)
      : body_(body), fates_(body.fates), values_(body.values), tuples_(body.tuples) {}

  void redirect(ValueRef& ref, ValueRef to) {
    refs_.emplace_back(&ref, ref);
    ref = to;
  }
  bool keepIf(bool works) {
    if (works && hasOrder(body_)) return true;
    for (const auto& [ref, old] : std::views::reverse(refs_)) *ref = old;
    body_.fates = std::move(fates_);
    body_.values = std::move(values_);
    body_.tuples = std::move(tuples_);
    return false;
  }

 private:
  LoopBody& body_;
  std::vector<Fate> fates_;
  std::vector<LiftedValue> values_;
  std::vector<Tuple> tuples_;
  std::vector<std::pair<ValueRef*, ValueRef>> refs_;
};

/// Whether every virtual register that the two tuples would then share passes a value from one to the other.
/// Any other sharing would be a new false dependence.
bool onlyJoinsRelatives(const LoopBody& body, const LiftedValue& one, const LiftedValue& other);

}  // namespace asmopt
