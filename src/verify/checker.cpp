#include "verify/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/gap_text.h"
#include "verify/gap_paths.h"

namespace asmopt {
namespace {

constexpr size_t kMostPlaces = 16;  // listed for one cause

LocationChain placeOf(const Program& program, const Instruction& item) {
  // An inserted item stands in for the next one from the input.
  const Instruction* const end = program.items.data() + program.items.size();
  const Instruction* written =
      std::find_if(&item, end, [](const Instruction& next) { return next.statement != kNone; });
  return written == end ? LocationChain{} : locate(program, written->statement);
}

bool allowed(const Program& program, const Gap& gap) {
  for (const Instruction* item : {gap.consumer, gap.producer}) {
    if (item == nullptr) continue;
    const auto [first, last] = program.allowedRules.equal_range(item->id);
    if (std::any_of(first, last, [&gap](const auto& entry) { return findRule(entry.second) == gap.rule; }))
      return true;
  }
  return false;
}

class Checker {
 public:
  Checker(const Program& program, const Cfg& cfg, const Policy& policy, Detail detail)
      : program_(program), cfg_(cfg), detail_(detail), paths_(program, cfg, policy) {}

  std::vector<Finding> run(std::span<const Gap> gaps) {
    for (auto first = gaps.begin(); first != gaps.end();) {
      const auto last =
          std::find_if(first, gaps.end(), [&](const Gap& gap) { return gap.consumer != first->consumer; });
      reportConsumer({first, last});
      first = last;
    }
    reportSkipped();
    const auto line = [](const Finding& finding) {
      return finding.where.empty() ? 0 : finding.where.back().line;
    };
    if (!std::ranges::is_sorted(findings_, {}, line)) std::ranges::stable_sort(findings_, {}, line);
    return std::move(findings_);
  }

 private:
  [[nodiscard]] const Block& blockOf(const Instruction& item) const {
    return cfg_.blocks[cfg_.blockAt(static_cast<uint32_t>(&item - program_.items.data()))];
  }
  [[nodiscard]] std::string kernelOf(const Instruction& item) const {
    return std::string(labelOf(program_, cfg_.blocks[blockOf(item).function]));
  }

  /// One finding per fix: of the gaps that the same kind of filler closes, the strictest speaks for all.
  void reportConsumer(std::vector<Gap> gaps) {
    std::erase_if(gaps, [this](const Gap& gap) { return gap.harmless || allowed(program_, gap); });
    const auto fix = [](const Gap& gap) { return std::tuple(gap.remedy, gap.counter); };
    const auto rank = [&](const Gap& gap) {
      const bool isCount = gap.remedy == Remedy::Wait || gap.remedy == Remedy::None;
      return std::tuple(fix(gap), gap.disputed || gap.aliasGuess, isCount ? gap.amount : -gap.amount);
    };
    std::ranges::stable_sort(gaps, {}, rank);
    for (auto first = gaps.begin(); first != gaps.end();) {
      const auto last =
          std::find_if(first, gaps.end(), [&](const Gap& gap) { return fix(gap) != fix(*first); });
      report(*first, {first, last});
      first = last;
    }
  }

  void report(const Gap& gap, std::span<const Gap> closedWithIt) {
    const bool doubtful = gap.disputed || gap.aliasGuess;
    const auto known = findingOfCause_.find({gap.producer, gap.remedy, gap.counter, doubtful});
    if (gap.producer != nullptr && known != findingOfCause_.end()) {
      std::vector<RelatedPlace>& also = findings_[known->second].also;
      if (detail_ == Detail::Full && also.size() < kMostPlaces)
        also.push_back({placeOf(program_, *gap.consumer), describeGap(program_, gap)});
      return;
    }
    for (const Gap& closed : closedWithIt)
      findingOfCause_.try_emplace(
          {closed.producer, closed.remedy, closed.counter, closed.disputed || closed.aliasGuess},
          findings_.size());
    findings_.push_back(detail_ == Detail::Full ? describe(gap) : Finding{.rule = std::string(gap.rule->id)});
  }

  Finding describe(const Gap& gap) {
    Finding finding{.severity = gap.disputed || gap.aliasGuess ? Severity::Warning : Severity::Error,
                    .rule = std::string(gap.rule->id),
                    .where = placeOf(program_, *gap.consumer),
                    .message = describeGap(program_, gap),
                    .fix = describeFix(gap),
                    .kernel = kernelOf(*gap.consumer)};
    if (gap.consumer->pinned && gap.remedy != Remedy::None)
      finding.fix += ", by hand: this code is turned off, or an address may depend on its size";
    finding.fingerprint =
        fmt::format("{}|{}|{}|{}", finding.rule, finding.kernel, codeText(program_, *gap.consumer),
                    gap.producer != nullptr ? codeText(program_, *gap.producer) : "");
    if (gap.producer != nullptr) {
      finding.cause.push_back({placeOf(program_, *gap.producer), "caused by this instruction"});
      addPath(gap, finding);
    }
    return finding;
  }

  void addPath(const Gap& gap, Finding& finding) {
    const std::vector<uint32_t> path = paths_.find(gap);
    // One decision can go either way, or the branch would not be there. Two may depend on each other.
    const Block& home = blockOf(*gap.producer);
    const bool guarded =
        home.predecessors.size() == 1 && cfg_.blocks[home.predecessors.front()].successors.size() > 1;
    int decisions = guarded ? 1 : 0;
    for (size_t step = 0; step + 1 < path.size(); ++step) {
      const Block& block = cfg_.blocks[path[step]];
      const Instruction& last = program_.items[block.end - 1];
      if (!last.endsBlock()) continue;
      const bool fallsThrough = path[step + 1] == path[step] + 1;
      const bool leavesLoop =
          fallsThrough && !block.successors.empty() && block.successors.front() <= path[step];
      if (block.successors.size() > 1 && !leavesLoop) ++decisions;
      const std::string_view verb = last.is(Trait::Call)           ? "through this call"
                                    : !last.is(Trait::Conditional) ? "through this jump"
                                    : fallsThrough                 ? "when this branch is not taken"
                                                                   : "when this branch is taken";
      finding.path.push_back({placeOf(program_, last), std::string(verb)});
    }
    const bool isWait = gap.remedy == Remedy::Wait || gap.remedy == Remedy::None;
    if (finding.severity == Severity::Error && isWait && path.size() != 1 &&
        (decisions > 1 || path.empty())) {
      finding.severity = Severity::Warning;
      finding.message += ", on a path that may never be taken";
    }
  }

  void reportSkipped() {
    std::map<std::string_view, std::pair<size_t, uint32_t>> byReason;  // the finding and its instructions
    for (const SkippedCode& skipped : program_.skipped) {
      const auto [entry, fresh] = byReason.try_emplace(skipped.reason, findings_.size(), 0);
      if (fresh) {
        findings_.push_back({.severity = Severity::Warning,
                             .rule = "not-analysed",
                             .where = locate(program_, skipped.statement),
                             .fingerprint = "not-analysed|" + skipped.reason});
      }
      auto& [index, count] = entry->second;
      Finding& finding = findings_[index];
      count += skipped.instructions;
      finding.message =
          fmt::format("{} instruction{} not analysed: {}", count, count == 1 ? "" : "s", skipped.reason);
      if (!fresh && finding.also.size() < kMostPlaces)
        finding.also.push_back({locate(program_, skipped.statement), "not analysed either"});
    }
  }

  const Program& program_;
  const Cfg& cfg_;
  Detail detail_;
  GapPaths paths_;
  std::vector<Finding> findings_;
  std::map<std::tuple<const Instruction*, Remedy, Counter, bool>, size_t> findingOfCause_;
};

/// The counts that would finish each result in flight.
std::map<std::tuple<uint32_t, Queue>, uint8_t> inFlight(const HardwareState& state) {
  std::map<std::tuple<uint32_t, Queue>, uint8_t> ages;
  for (const Pending& op : state.counters().pending())
    if (op.duty == Pending::Duty::WriteResult && op.queue <= Queue::Tensor && op.inSureView())
      ages[{op.regs.first, op.queue}] = op.sureAge;
  return ages;
}

}  // namespace

std::vector<Finding> checkProgram(const Program& program, const Policy& policy) {
  const Cfg cfg = buildCfg(program);
  return checkProgram(program, cfg, findGaps(program, cfg, policy), policy);
}

std::vector<Finding> checkProgram(const Program& program, const Cfg& cfg, std::span<const Gap> gaps,
                                  const Policy& policy, Detail detail) {
  return Checker(program, cfg, policy, detail).run(gaps);
}

std::vector<Finding> findDisagreeingJoins(const Program& program, const Policy& policy) {
  const Cfg cfg = buildCfg(program);
  const RuleSet rules(program, cfg, policy);
  BlockStates atEnd = solveHardware(program, cfg, rules, {.scope = Scope::Counters});
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index)
    for (const Instruction& item : itemsOf(program, cfg.blocks[index])) atEnd[index].value().advance(item);

  std::vector<Finding> findings;
  for (const Block& block : cfg.blocks) {
    Finding finding{.severity = Severity::Remark, .rule = program.target.isGfx9() ? "wait-cfg" : "CT-CFG"};
    std::set<std::map<std::tuple<uint32_t, Queue>, uint8_t>> variants;
    for (const uint32_t from : block.predecessors) {
      if (!cfg.blocks[from].reached || block.predecessors.size() < 2) continue;
      const auto ages = inFlight(atEnd[from].value());
      variants.insert(ages);
      std::string loads;
      for (const auto& [key, age] : ages)
        loads += fmt::format("{}{} at {} {}", loads.empty() ? "" : ", ",
                             registerName({static_cast<Reg>(std::get<0>(key)), 1}),
                             counterName(counterOf(std::get<1>(key), program.target)), age);
      finding.cause.push_back(
          {placeOf(program, program.items[cfg.blocks[from].end - 1]),
           loads.empty() ? "from here, no load is in flight" : "from here, in flight: " + loads});
    }
    if (variants.size() < 2) continue;
    finding.where = placeOf(program, program.items[block.begin]);
    finding.kernel = labelOf(program, cfg.blocks[block.function]);
    finding.message =
        "the paths that meet here have different loads in flight; waits assume the worst of them";
    finding.fingerprint = fmt::format("{}|{}|{}", finding.rule, finding.kernel, labelOf(program, block));
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace asmopt
