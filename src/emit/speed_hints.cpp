#include "emit/speed_hints.h"

#include <algorithm>

#include "ir/clauses.h"
#include "ir/fillers.h"

namespace asmopt {
namespace {

using Line = BuiltRegion::Line;

constexpr size_t kLongestClause = 63;
constexpr uint32_t kValuReach = 4;   // VALU_DEP_1 to 4
constexpr uint32_t kTransReach = 3;  // TRANS32_DEP_1 to 3

enum class ClauseType : uint8_t { None, Vmem, Flat, Smem };

/// Like LLVM, only loads to registers are put in clauses.
ClauseType clauseTypeOf(const Instruction& item) {
  if (!item.is(Trait::Load) || item.isAny({Trait::Store, Trait::LdsFill, Trait::Ds})) return ClauseType::None;
  if (item.is(Trait::Smem)) return ClauseType::Smem;
  return item.is(Trait::Flat) ? ClauseType::Flat : ClauseType::Vmem;
}

bool uses(const Region& region, Trait hint) {
  return std::ranges::any_of(region.items, [hint](const Instruction& item) { return item.is(hint); });
}

void dropBrokenClauses(const Region& region, std::vector<Line>& lines) {
  const Instruction* const end = region.items.data() + region.items.size();
  std::vector<Line> kept;
  for (size_t at = 0; at < lines.size(); ++at) {
    const Instruction* written = lines[at].item;
    bool intact = true;
    for (size_t member = 1; lines[at].item->is(Trait::Clause) && member <= clauseLength(*lines[at].item);
         ++member) {
      written = std::find_if(std::min(written + 1, end), end,
                             [](const Instruction& item) { return item.isInstruction(); });
      intact &= at + member < lines.size() && lines[at + member].item == written;
    }
    if (intact) kept.push_back(lines[at]);
  }
  lines = std::move(kept);
}

void addClauses(BuiltRegion& built) {
  std::vector<Line> lines;
  for (size_t at = 0; at < built.lines.size();) {
    const Line& first = built.lines[at];
    const ClauseType type = first.item->glued ? ClauseType::None : clauseTypeOf(*first.item);
    size_t end = at + 1;
    while (type != ClauseType::None && end < built.lines.size() && end - at < kLongestClause &&
           clauseTypeOf(*built.lines[end].item) == type)
      ++end;
    if (end - at > 1)
      lines.push_back(
          {&built.drafts.emplace_back(draftClause(static_cast<int>(end - at), *first.item)), first.node});
    for (; at < end; ++at) lines.push_back(built.lines[at]);
  }
  built.lines = std::move(lines);
}

/// The s_delay_alu id of the nearest VALU whose result `lines.back()` would read, or 0.
uint32_t nearestProducer(std::span<const Line> before, const Instruction& consumer) {
  uint32_t valus = 0;
  uint32_t transcendentals = 0;
  for (auto line = before.rbegin(); line != before.rend() && valus <= kValuReach; ++line) {
    const Instruction& earlier = *line->item;
    if (!earlier.is(Trait::Valu)) continue;
    const bool trans = earlier.is(Trait::Xdl) || (earlier.is(Trait::Trans) && !earlier.is(Trait::Double));
    const uint32_t distance = trans ? ++transcendentals : ++valus;
    const bool feeds = std::ranges::any_of(earlier.operands(), [&](const Operand& result) {
      return result.written && consumer.reads(result.regs);
    });
    if (distance > (trans ? kTransReach : kValuReach)) break;
    if (feeds) return trans ? kValuReach + distance : distance;
  }
  return 0;
}

/// A hint goes only where the wave would stall anyway, so that other waves get the VALU meanwhile.
void addDelays(const Region& region, BuiltRegion& built) {
  Units units;
  Simulator simulator(region.program, region.timings, units);
  std::vector<Line> lines;
  for (const Line& line : built.lines) {
    const Simulator::Step step = simulator.run(*line.item);
    const bool stalls = step.stall == Stall::Dependence && step.stallCycles > 0 &&
                        line.item->is(Trait::Valu) && !line.item->glued;
    if (const uint32_t id = stalls ? nearestProducer(lines, *line.item) : 0)
      lines.push_back({&built.drafts.emplace_back(draftDelayAlu(id, *line.item)), line.node});
    lines.push_back(line);
  }
  built.lines = std::move(lines);
}

}  // namespace

void rebuildSpeedHints(const Region& region, BuiltRegion& built) {
  if (uses(region, Trait::Clause))
    built.reordered ? addClauses(built) : dropBrokenClauses(region, built.lines);
  if (uses(region, Trait::DelayAlu) && built.reordered) addDelays(region, built);
}

}  // namespace asmopt
