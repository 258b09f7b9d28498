#include "rewrite/loops/rewrite_loops.h"

#include <fmt/core.h>

#include <set>

#include "analysis/memory/lds_facts.h"
#include "analysis/timing/loop_estimate.h"
#include "rewrite/code_hash.h"
#include "rewrite/loops/loop_search.h"
#include "rewrite/loops/splice.h"
#include "rewrite/repair.h"
#include "rewrite/reuse_hints.h"

namespace asmopt {
namespace {

using namespace loops;

constexpr int64_t kStepsPerBudget = 1000;
constexpr int64_t kColdLoopDivisor = 16;
constexpr std::string_view kRemark = "loop-left-alone";

Queues queuesInFlight(const Program& program, const ProgramAnalysis& known, const LoopSite& site) {
  Queues queues;
  for (const Queue queue : queuesThatComplete())
    if (known.backlogs[known.cfg.blockAt(site.head)].counts[queue].depth > 0) queues.add(queue);
  for (const Instruction& item : site.body) queues |= completionQueues(item, program.target);
  return queues;
}

/// A loop's new form, and what it must beat once it stands in the program.
struct Change {
  Splice splice;
  LoopScore written;
  int waves = 0;
  int trips = 1;
  std::set<uint32_t> ids;  // of the old items
  const Kernel* kernel = nullptr;
};

class LoopRewriter {
 public:
  LoopRewriter(Editor& editor, const PassOptions& options, PassContext& context)
      : editor_(editor),
        program_(editor.program()),
        context_(context),
        budget_(options.at("budget")),
        margin_(options.at("margin")) {}

  bool run() {
    const ProgramAnalysis& known = analyse(program_, context_);
    if (known.loops.empty()) return false;
    const SiteFinder finder(editor_, known);
    for (const Loop& loop : known.loops) tryLoop(known, finder, loop);
    while (!changes_.empty())
      if (commit()) return true;
    return false;
  }

 private:
  [[nodiscard]] double marginPercent() const { return static_cast<double>(margin_) / 10; }

  /// Covers all that the result for a loop depends on.
  [[nodiscard]] uint64_t keyOf(const ProgramAnalysis& known, const LoopSite& site) const {
    const RegisterCounts named = registersNamedIn(kernelItems(program_, known.cfg, site.loop->head));
    uint64_t key = mixHash(mixHash(context_.freedoms.hash(), hashOf(site.trip)), site.waysOut.size());
    for (const WayOut& way : site.waysOut) key = mixHash(key, std::hash<RegisterSet>{}(way.live));
    for (const int64_t figure : std::initializer_list<int64_t>{budget_, margin_, named.vgprs, named.agprs,
                                                               named.sgprs, program_.items[site.head].id})
      key = mixHash(key, static_cast<uint64_t>(figure));
    return key;
  }

  void tryLoop(const ProgramAnalysis& known, const SiteFinder& finder, const Loop& loop) {
    const Block& head = known.cfg.blocks[loop.head];
    LoopSite site;
    Outcome outcome{.why = std::string(finder.find(loop, site))};
    if (outcome.why.empty()) {
      // A loop with two back edges is listed twice.
      if (!context_.settledRegions.insert(keyOf(known, site)).second) return;
      outcome = searchLoop(editor_, context_, known, site,
                           {budget_ * kStepsPerBudget / (loop.hot ? 1 : kColdLoopDivisor), marginPercent(),
                            context_.freedoms});
    }
    // One remark for a loop is enough, and none for one that has been rewritten.
    const Instruction& first = program_.items[head.begin];
    const bool isNew = context_.settledRegions.insert(mixHash(hashWord(kRemark), first.id)).second;
    if (outcome.loop) {
      Change& change = changes_.emplace_back(
          Change{spliceLoop(editor_, site, std::move(*outcome.loop), queuesInFlight(program_, known, site)),
                 outcome.written,
                 outcome.waves,
                 site.trips,
                 {},
                 kernelOf(program_, head)});
      for (const Instruction& item : site.trip) change.ids.insert(item.id);
    } else if (context_.wantRemarks && isNew && first.statement != kNone) {
      context_.remarks.push_back(
          {.severity = Severity::Remark,
           .rule = std::string(kRemark),
           .where = locate(program_, first.statement),
           .message = fmt::format("this loop keeps its registers and trips: {}", outcome.why)});
    }
  }

  [[nodiscard]] std::vector<Instruction> splicedItems() const {
    std::vector<Instruction> items;
    auto copied = program_.items.begin();
    for (const Change& change : changes_) {
      items.insert(items.end(), copied, program_.items.begin() + change.splice.begin);
      items.insert(items.end(), change.splice.items.begin(), change.splice.items.end());
      copied = program_.items.begin() + change.splice.end;
    }
    items.insert(items.end(), copied, program_.items.end());
    return items;
  }

  void repair() {
    for (const Change& change : changes_)
      std::erase_if(context_.toleratedGaps, [&change](const auto& gap) {
        return change.ids.contains(std::get<0>(gap)) || change.ids.contains(std::get<1>(gap));
      });
    // What held within one trip no longer holds within one pass through a block.
    editor_.setLdsClasses({});
    context_.timings = withConflictsAndRoles(context_.timings, program_);
    if (const LdsFacts& facts = ldsFactsOf(program_); !facts.classes.empty())
      editor_.setLdsClasses(facts.classes);
    clearUnsafeReuseHints(editor_);
    insertWaits(editor_, context_);
    insertNops(editor_, context_);
  }

  /// The code around a loop can add to its padding, so each is scored again where it stands.
  void dropThoseThatLose() {
    const ProgramAnalysis& known = analyse(program_, context_);
    const SiteFinder finder(editor_, known);
    std::erase_if(changes_, [&](const Change& change) {
      const Loop* loop = known.loopOf[known.cfg.blockOfLabel[change.splice.label]];
      LoopSite site;
      if (loop == nullptr || !finder.find(*loop, site).empty()) return true;
      LoopScorer scorer(program_, context_, known, site);
      scorer.limitWaves(change.waves);
      return !whyNotEarned(scorer.score(site.trip, change.trips), change.written, marginPercent(), 0).empty();
    });
  }

  /// A change also shifts the code after it across the lines of instruction fetch. If a hot loop loses by
  /// that, the first change in its kernel goes.
  void dropThoseThatShift(const std::vector<LoopEstimate>& before) {
    std::vector<LoopEstimate> after = estimateLoops(program_, context_.timings, false);
    for (size_t index = 0; index < before.size() && after.size() == before.size(); ++index) {
      const LoopEstimate& old = before[index];
      scaleToTripsOf(old, after[index]);
      if (!old.hot || after[index].cycles <= old.cycles) continue;
      const auto first = std::ranges::find_if(changes_, [&](const Change& change) {
        return change.kernel == nullptr || program_.labels[change.kernel->label].name == old.kernel;
      });
      if (first != changes_.end()) changes_.erase(first);
    }
  }

  /// Returns false, with the program as it was and fewer changes, if one does not hold.
  bool commit() {
    const size_t count = changes_.size();
    const size_t openGaps = countOpenGaps(program_, context_.policy);
    const auto tolerated = context_.toleratedGaps;
    const TimingProfiles timings = context_.timings;
    const std::vector<LoopEstimate> estimates = estimateLoops(program_, timings, false);
    forgetClosedGaps(program_, context_);
    Editor::Version old = editor_.replaceItems(splicedItems());
    repair();
    // Lines near a loop that are to be left alone may need padding now, and cannot be given any.
    if (countOpenGaps(program_, context_.policy) > openGaps) changes_.clear();
    dropThoseThatLose();
    if (changes_.size() == count) dropThoseThatShift(estimates);
    if (changes_.size() < count) {
      editor_.restore(std::move(old));
      context_.toleratedGaps = tolerated;
      context_.timings = timings;
      return false;
    }
    forgetClosedGaps(program_, context_);
    for (const Change& change : changes_) {
      if (change.kernel == nullptr) continue;
      const Cfg& cfg = cfgOf(program_);
      declareRegisters(editor_, static_cast<size_t>(change.kernel - program_.kernels.data()),
                       registersNamedIn(kernelItems(program_, cfg, cfg.blockOfLabel[change.kernel->label])));
    }
    return true;
  }

  Editor& editor_;
  const Program& program_;
  PassContext& context_;
  int64_t budget_;
  int64_t margin_;
  std::vector<Change> changes_;
};

}  // namespace

bool rewriteLoops(Editor& editor, const PassOptions& options, PassContext& context) {
  return LoopRewriter(editor, options, context).run();
}

}  // namespace asmopt
