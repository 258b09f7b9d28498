#include "isa/registers.h"

#include <fmt/core.h>

#include <string_view>

namespace asmopt {
namespace {

std::string numbered(std::string_view prefix, int first, int count) {
  if (count == 1) return fmt::format("{}{}", prefix, first);
  return fmt::format("{}[{}:{}]", prefix, first, first + count - 1);
}

std::string halved(std::string_view name, Reg low, RegRange range) {
  if (range.count > 1) return std::string(name);
  return fmt::format("{}_{}", name, range.first == low ? "lo" : "hi");
}

}  // namespace

std::string registerName(RegRange range) {
  const Reg first = range.first;
  if (first < reg::kAgpr0) return numbered("v", first, range.count);
  if (first < reg::kSgpr0) return numbered("a", first - reg::kAgpr0, range.count);
  if (first < reg::kVccLo) return numbered("s", first - reg::kSgpr0, range.count);
  if (first < reg::kTtmp0) return halved("vcc", reg::kVccLo, range);
  if (first < reg::kFlatScratchLo) return numbered("ttmp", first - reg::kTtmp0, range.count);
  if (first < reg::kXnackMaskLo) return halved("flat_scratch", reg::kFlatScratchLo, range);
  if (first < reg::kM0) return halved("xnack_mask", reg::kXnackMaskLo, range);
  if (first < reg::kExecLo) return "m0";
  if (first < reg::kScc) return halved("exec", reg::kExecLo, range);
  return first < reg::kMode ? "scc" : "MODE";
}

}  // namespace asmopt
