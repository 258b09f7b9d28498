#pragma once

#include <span>
#include <vector>

#include "ir/cfg.h"

namespace asmopt {

/// The regions of a block. Between them lie the items that stay as they are: labels that are jumped to,
/// directives, pinned code, and fillers whose purpose cannot be rebuilt. Empty if nothing may change.
/// `deliberate` comes from `findDeliberatePadding`.
std::vector<std::span<const Instruction>> findRegions(const Program& program, const Cfg& cfg, uint32_t block,
                                                      const std::vector<bool>& deliberate);

}  // namespace asmopt
