#include "ir/spill_slots.h"

#include "ir/forms/fields.h"

namespace asmopt {

std::optional<uint16_t> spillSlotOf(const Instruction& item) {
  constexpr uint32_t kWord = 4;
  constexpr uint32_t kReach = 4096;  // bytes that every chip's offset field holds
  if (!item.is(Trait::Scratch) || !item.is(Trait::Vmem) || item.isAny({Trait::LdsFill, Trait::Coherent}) ||
      item.find(Role::Address) != nullptr)
    return std::nullopt;
  const std::string_view name = item.opcode->mnemonic;
  const bool movesWords = name.find("dword") != std::string_view::npos || name.ends_with("_b32") ||
                          name.ends_with("_b64") || name.ends_with("_b96") || name.ends_with("_b128");
  const uint32_t offset = item.fields->modifier(Effect::Offset);
  if (!movesWords || offset % kWord != 0 || offset >= kReach - kWord * item.dwords) return std::nullopt;
  return static_cast<uint16_t>(offset / kWord);
}

bool reachesScratchOtherwise(std::span<const Instruction> code) {
  const auto reachesOtherwise = [](const Instruction& item) {
    // Code that looks at the base of scratch can reach it through any address.
    const bool readsBase = item.is(Trait::ReadsScratchBase) ||
                           (item.reads({reg::kFlatScratchLo, 2}) && !item.is(Trait::Scratch));
    return item.is(Trait::Flat) || readsBase || (item.is(Trait::Scratch) && !spillSlotOf(item));
  };
  return std::ranges::any_of(code, reachesOtherwise);
}

bool usesOnlySpillSlots(std::span<const Instruction> code) {
  return std::ranges::any_of(code, [](const Instruction& item) { return item.is(Trait::Scratch); }) &&
         !reachesScratchOtherwise(code);
}

}  // namespace asmopt
