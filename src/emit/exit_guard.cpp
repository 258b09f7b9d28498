#include "emit/exit_guard.h"

#include <algorithm>

namespace asmopt {
namespace {

/// A little more than any hazard needs.
int reachOn(Target target) { return target.info().hazardReach + 4; }

}  // namespace

size_t ExitGuard::itemsInReach(std::span<const Instruction> items, Target target) {
  size_t count = 0;
  for (int left = reachOn(target); left > 0 && count < items.size(); ++count)
    left -= hazardSlotsOf(items[count], target);
  return count;
}

void ExitGuard::walk(HardwareState state, uint32_t block, uint32_t position, int instructionsLeft, int depth,
                     bool leftLoop, std::vector<Gap>& out) const {
  const Block& bounds = cfg_.blocks[block];
  const Instruction* const first = region_.data();
  const std::span<const Instruction> rest =
      std::span(program_.items).subspan(position, bounds.end - position);
  const size_t inReach = itemsInReach(rest, program_.target);
  const bool guardsPinned =
      programHasPinned_ &&
      (inReach == rest.size() ||
       std::ranges::any_of(rest.first(inReach), [](const Instruction& item) { return item.pinned; }));
  for (; position < bounds.end; ++position) {
    const Instruction& item = program_.items[position];
    if (&item == first || instructionsLeft <= 0 || (!guardsPinned && !state.hazardsFrom(region_))) return;
    const Footprint footprint(item);
    const size_t known = out.size();
    if (!leftLoop || item.pinned || item.inlineAsm) state.findGaps(item, footprint, out);
    const auto elsewhere = [&](const Gap& gap) {
      // A region that gets shorter also brings what is before it closer to code that cannot be padded.
      const bool spansRegion =
          item.pinned && (gap.remedy == Remedy::ScalarNops || gap.remedy == Remedy::VectorNops);
      const bool ours = gap.producer >= first && gap.producer < first + region_.size();
      return !(ours || spansRegion) || (gap.remedy == Remedy::Wait && gap.counter < Counter::X);
    };
    out.erase(std::remove_if(out.begin() + static_cast<ptrdiff_t>(known), out.end(), elsewhere), out.end());
    state.advance(item, footprint);
    instructionsLeft -= hazardSlotsOf(item, program_.target);
  }
  if (depth == kDepth || instructionsLeft <= 0 || (!programHasPinned_ && !state.hazardsFrom(region_))) return;
  for (const uint32_t next :
       bounds.callees == kNone ? bounds.successors : cfg_.subroutines[bounds.callees].entries) {
    const bool leaves = leftLoop || (loop_ != nullptr && (next < loop_->head || next > loop_->tail));
    walk(state, next, cfg_.blocks[next].begin, instructionsLeft, depth + 1, leaves, out);
  }
}

/// The waits of pinned code stay as they are, however far away, so they must find no less done than before.
void ExitGuard::requireSourcesNoYounger(const HardwareState& exit, const Instruction& end,
                                        std::vector<Gap>& out) const {
  for (const Pending& op : exit.counters().pending()) {
    const auto covers = [&op](const Pending& old) {
      return old.queue == op.queue && old.duty == op.duty && old.regs == op.regs &&
             old.llvmAge <= op.llvmAge && old.sureAge <= op.sureAge;
    };
    if (op.queue <= Queue::Tensor || std::ranges::any_of(writtenExit_->counters().pending(), covers))
      continue;
    const bool replay = op.queue == Queue::VmemReplay || op.queue == Queue::SmemReplay;
    const std::string_view rule = replay                         ? "XC-WAR"
                                  : op.queue == Queue::ValuPipes ? "EX-VA-RAW"
                                                                 : "EX-VM-WAR";
    out.push_back(
        {&ruleNamed(rule), &end, op.producer, op.regs, Remedy::Wait, counterOf(op.queue, program_.target)});
  }
}

void ExitGuard::findGaps(const HardwareState& state, const Instruction& end, std::vector<Gap>& out) const {
  if (end.is(Trait::End)) return;
  HardwareState exit = state;
  exit.advance(end);
  if (writtenExit_ != nullptr) requireSourcesNoYounger(exit, end, out);
  const auto position = static_cast<uint32_t>(region_.data() + region_.size() - program_.items.data());
  walk(std::move(exit), block_, position, reachOn(program_.target), 0, false, out);
  // The counts were worked out for later places.
  for (Gap& gap : out)
    if (gap.remedy == Remedy::Wait) gap.amount = 0;
}

}  // namespace asmopt
