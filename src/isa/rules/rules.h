// The catalogue of wait and hazard rules: what each says, where it comes from, and who agrees.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/chip.h"

namespace asmopt {

enum class Standing : uint8_t {
  Agreed,          // LLVM and the guides both ask for it, or it was seen on hardware
  Disputed,        // some source asks for it and another does not
  Replay,          // agreed under xnack+, disputed when xnack is not stated, off under xnack-
  DisputedReplay,  // disputed, and off under xnack-
  Fact,            // describes the hardware or the tool; other rules report its violations
};

struct Rule {
  std::string_view id;
  Chips chips;
  Standing standing;
  std::string_view summary;
  std::string_view source;
};

std::span<const Rule> gfx9Rules();
std::span<const Rule> gfx1250Rules();
std::span<const Rule> valueRules();
std::span<const Rule> allRules();

/// Null if there is no such rule. Case does not matter.
const Rule* findRule(std::string_view id);

/// For ids written in the source, spelled exactly. Throws std::out_of_range for a wrong one.
const Rule& ruleNamed(std::string_view id);

/// The first of these that the chip has: each family has its own id for a rule that both know.
const Rule& ruleOn(Chip chip, std::initializer_list<std::string_view> ids);

}  // namespace asmopt
