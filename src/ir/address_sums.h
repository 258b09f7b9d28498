// Additions of a constant to a vector register, and the accesses that can make such an addition themselves.
#pragma once

#include <optional>

#include "ir/instruction.h"
#include "isa/table/relatives.h"

namespace asmopt {

/// Operands are counted as the editor does, and registers are physical.
struct ConstantSum {
  RegRange result;
  RegRange base;
  int64_t constant = 0;
  size_t baseOperand = 0;
  size_t constantOperand = 0;
};
std::optional<ConstantSum> constantSumOf(const Instruction& item);

struct OffsetAccess {
  RegRange address;
  size_t addressOperand = 0;
  OffsetRange range;
  int64_t first = 0;  // the offsets, in bytes
  int64_t second = 0;
};
std::optional<OffsetAccess> offsetAccessOf(const Instruction& item, Chip chip);

}  // namespace asmopt
