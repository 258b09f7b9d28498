// Orders a block by putting everything else into slots between its matrix instructions, which keep their
// order.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "passes/pass.h"
#include "passes/slot_schedule/board.h"

namespace asmopt::slots {

/// The options of the placer and of all its rules.
std::span<const PassOption> placerOptions();

/// An order that keeps every dependence. Nothing if the block has no matrix instruction, or if some node has
/// no slot that the rules allow and forcing is off.
std::optional<std::vector<uint32_t>> placeInSlots(const std::vector<Node>& nodes, const PassOptions& options,
                                                  Machine machine);

}  // namespace asmopt::slots
