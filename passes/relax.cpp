// Keeps the order and rebuilds the waits and nops: each wait sinks to the first instruction that needs it,
// with the loosest count that keeps the input's promises, and what nothing needs is dropped.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "passes/passes.h"
#include "rewrite/order_model.h"
#include "rewrite/rewrite_blocks.h"

namespace asmopt {
namespace {

constexpr std::array kOptions{
    PassOption{"straight-line", 4096, 0, 1'000'000'000,
               "instructions outside loops that are relaxed per kernel, counted from its start"},
    PassOption{
        "drop-nops", 0, 0, 1,
        "also drop the nops that no rule explains. RISK: they may set a delay, or cure a hazard that no "
        "source lists"},
};

bool hasPadding(std::span<const Instruction> items) {
  return std::ranges::any_of(items, [](const Instruction& item) {
    return item.isAny({Trait::Wait, Trait::ScalarNop, Trait::VectorNop});
  });
}

/// One version splits a wait wherever a later one could stall less; the other never has more waits than the
/// input.
std::vector<Proposal> propose(const Region& region) {
  Order written(region.graph.size());
  std::iota(written.begin(), written.end(), 0);
  const auto waits = [](const Instruction& item) { return item.is(Trait::Wait); };
  if (std::ranges::none_of(region.items, waits)) return {{written, {}}};
  const OrderModel model(region);
  OrderRun run(model);
  std::vector<Proposal> proposals{run.propose(written, /*asWritten=*/true)};
  if (proposals.front().earlyWaits.empty()) return proposals;
  Proposal split = run.propose(written);
  if (split.earlyWaits.size() != proposals.front().earlyWaits.size()) proposals.push_back(std::move(split));
  return proposals;
}

bool relax(Editor& editor, const PassOptions& options, PassContext& context) {
  const std::string name = fmt::format("relax {}", options.at("straight-line"));
  return rewriteBlocks(editor, context,
                       {.name = name,
                        .acceptance = Acceptance::NoSlower,
                        .mostOutsideLoops = static_cast<size_t>(options.at("straight-line")),
                        .wants = hasPadding,
                        .propose = propose});
}

}  // namespace

const Pass kRelaxPass{
    .name = "relax",
    .summary = "Drop, loosen, merge and sink waits and nops, keeping every promise about memory",
    .options = kOptions,
    .run = relax,
    .repeatsPipeline = true,
    .configure = [](const PassOptions& options, Policy& policy) {
      policy.keptNops = options.at("drop-nops") == 0 ? KeptNops::Unexplained : KeptNops::None;
    }};

}  // namespace asmopt
