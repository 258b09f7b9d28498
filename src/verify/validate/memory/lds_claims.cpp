// The classes of LDS accesses claim that certain accesses share no byte. This checks each such claim by
// painting the bytes with their class, and trusts only the evaluation of the addresses.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/memory/kernel_trace.h"
#include "verify/validate/checks.h"

namespace asmopt::validator {
namespace {

using Traced = KernelTrace::Access;

class Canvas {
 public:
  explicit Canvas(uint32_t bytes) : colours_(bytes) {}

  /// The first access whose class is not borne out, or null.
  const Traced* paint(std::span<const Traced> accesses, uint16_t LdsClass::* field) {
    base_ += uint32_t{UINT16_MAX} + 1;  // so that earlier paint counts as none
    if (base_ == 0) std::ranges::fill(colours_, 0);
    for (const Traced& access : accesses) {
      const uint16_t colour = access.item->ldsClass.*field;
      if (colour == 0) continue;
      const auto [pattern, offset] = access.footprint;
      if (pattern == nullptr || !pattern->isWithinReach) return &access;
      for (const ByteRange range : pattern->all) {
        if (range.begin + offset < 0 || range.end + offset > std::ssize(colours_)) return &access;
        const auto bytes = std::span(colours_).subspan(static_cast<size_t>(range.begin + offset),
                                                       static_cast<size_t>(range.end - range.begin));
        if (std::ranges::any_of(bytes, [&](uint32_t old) { return old > base_ && old != base_ + colour; }))
          return &access;
        std::ranges::fill(bytes, base_ + colour);
      }
    }
    return nullptr;
  }

 private:
  std::vector<uint32_t> colours_;
  uint32_t base_ = 0;
};

}  // namespace

void checkLdsClaims(Pairing& pairing) {
  const Program& program = pairing.before.program;
  Canvas canvas(program.target.info().ldsBytes);
  traceKernels(program, [&](const KernelTrace& trace) {
    const auto claims = [](const Traced& access) { return access.item->ldsClass != LdsClass{}; };
    const auto first = std::ranges::find_if(trace.accesses, claims);
    if (first == trace.accesses.end()) return;
    const Traced* refuted =
        trace.holdsForEveryLaunch ? canvas.paint(trace.accesses, &LdsClass::ever) : &*first;
    for (uint32_t node = 0; refuted == nullptr && node < trace.unrolling.nodes.size(); ++node)
      refuted = canvas.paint(trace.accessesOf(node), &LdsClass::inBlock);
    if (refuted != nullptr)
      pairing.reject("lds-claim", nullptr, refuted->item,
                     fmt::format("{} is not apart from the accesses that it was taken to be",
                                 quoted(pairing.before, *refuted->item)));
  });
}

}  // namespace asmopt::validator
