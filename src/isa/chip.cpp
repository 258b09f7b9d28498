#include "isa/chip.h"

#include <algorithm>

namespace asmopt {

std::string_view chipName(Chip chip) {
  constexpr EnumArray<Chip, std::string_view> kNames{
      {"gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1250"}};
  return kNames[chip];
}

std::optional<Target> parseTargetId(std::string_view id) {
  const auto nextPart = [&id] {
    const std::string_view part = id.substr(0, id.find(':'));
    id.remove_prefix(std::min(id.size(), part.size() + 1));
    return part;
  };
  std::string_view name = nextPart();
  if (name == "gfx940" || name == "gfx941") name = "gfx942";
  constexpr auto kChips = allOf<Chip>();
  const auto* chip = std::ranges::find(kChips, name, chipName);
  if (chip == kChips.end()) return std::nullopt;

  Target target{.chip = *chip};
  while (!id.empty()) {
    const std::string_view feature = nextPart();
    if (feature == "xnack+" || feature == "xnack-") {
      target.xnack = feature.back() == '+' ? Xnack::On : Xnack::Off;
    } else if (feature != "sramecc+" && feature != "sramecc-") {
      return std::nullopt;
    }
  }
  return target;
}

std::string supportedChips() {
  std::string names;
  for (const Chip chip : allOf<Chip>()) names.append(names.empty() ? "" : ", ").append(chipName(chip));
  return names;
}

}  // namespace asmopt
