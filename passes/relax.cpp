// Keeps the order and rebuilds the waits and nops: each wait sinks to the first instruction that needs it,
// with the loosest count that keeps the input's promises, and what nothing needs is dropped.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "optimize/rewrite_blocks.h"
#include "passes/passes.h"
#include "schedule/model_run.h"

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
std::vector<Proposal> proposeAsWritten(const Region& region,
                                       const std::function<const Score&()>& /*written*/) {
  Order written(region.graph.size());
  std::iota(written.begin(), written.end(), 0);
  const auto waits = [](const Instruction& item) { return item.is(Trait::Wait); };
  if (std::ranges::none_of(region.items, waits)) return {{written, {}}};
  const Model model(region, region.timings);
  ModelRun run(model);
  std::vector<Proposal> proposals{{written, run.findEarlyWaitsAsWritten(region.items)}};
  if (proposals.front().earlyWaits.empty()) return proposals;
  std::vector<EarlyWait> fewer = run.findEarlyWaits(model.written());
  if (fewer.size() != proposals.front().earlyWaits.size()) proposals.push_back({written, std::move(fewer)});
  return proposals;
}

bool relax(const PassRun& run) {
  const std::string name = fmt::format("relax {}", run.options.at("straight-line"));
  return rewriteBlocks(run.kernel, run.search,
                       {.name = name,
                        .takesLeaner = true,
                        .mostOutsideLoops = static_cast<size_t>(run.options.at("straight-line")),
                        .wants = hasPadding,
                        .propose = proposeAsWritten});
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
