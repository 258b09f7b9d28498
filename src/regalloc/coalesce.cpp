#include "regalloc/coalesce.h"

#include <set>

namespace asmopt {

bool onlyJoinsRelatives(const LoopBody& body, const LiftedValue& one, const LiftedValue& other) {
  if (one.tuple == other.tuple) return one.offset == other.offset;
  const int shift = one.offset - other.offset;
  std::set<int> taken;
  std::set<int> shared;
  for (const LiftedValue& value : body.values)
    if (value.tuple == one.tuple) taken.insert(value.offset);
  for (const LiftedValue& value : body.values)
    if (value.tuple == other.tuple && taken.contains(value.offset + shift))
      shared.insert(value.offset + shift);
  const auto offsetOf = [&](const LiftedValue& value) {
    return value.offset + (value.tuple == other.tuple ? shift : 0);
  };
  const auto isOurs = [&](const LiftedValue& value) {
    return value.tuple == one.tuple || value.tuple == other.tuple;
  };
  for (const LiftedValue& result : body.values) {
    if (!isOurs(result) || result.op == kNone) continue;
    for (const ValueOperand& port : body.ports[result.op])
      for (const ValueRef ref : port.reads)
        if (const LiftedValue& source = body.values[ref.value];
            isOurs(source) && source.tuple != result.tuple && offsetOf(source) == offsetOf(result))
          shared.erase(offsetOf(result));
  }
  return shared.empty();
}

}  // namespace asmopt
