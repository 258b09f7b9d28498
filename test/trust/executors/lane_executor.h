// A second opinion on a result with other registers and trips, which uses no code of the product.
//
// It runs a wave of four lanes for 0 to 4 trips. Copies, masks and scalar integers are exact, and all else is
// a hash of its sources. Memory finishes only when a wait forces it to. It does not model hazard nops.
#pragma once

#include <string>
#include <string_view>

namespace asmopt::trust {

/// The first way in which `result` behaves worse than `original`, or an empty string.
std::string findLaneDisagreement(std::string_view original, std::string_view result);

}  // namespace asmopt::trust
