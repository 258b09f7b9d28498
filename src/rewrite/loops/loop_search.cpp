// Some freedoms can cost more than they gain, so the loop is lifted in a few variants. All get a short
// search, and the more promising ones more, round by round. The best schedules are then given registers,
// built, padded and scored as final code.
#include "rewrite/loops/loop_search.h"

#include <list>

#include "rewrite/loops/simplify.h"
#include "rewrite/loops/splice.h"
#include "rewrite/loops/trip_search.h"

namespace asmopt::loops {
namespace {

constexpr int kFewestTries = 4;
constexpr int kMostTries = 2000;
constexpr int kTriesPerFinalist = 40;
constexpr int kFinalVariants = 3;
constexpr int kTightenings = 3;
constexpr int kSpareRegisters = 4;
constexpr std::string_view kLacksRegisters = "a faster order needs more registers than its occupancy allows";
constexpr double kSlack = 1.15;
constexpr size_t kLongestUnrolled = 256;  // lines; a longer trip hides a load by itself
constexpr int kUnrollMargins = 2;         // it doubles the code

struct Recipe {
  Freedoms freedoms;
  bool keepLoadsFree = false;

  bool operator==(const Recipe&) const = default;
};

/// What the search takes the SIMD to be like. A lone wave and waves in step are the two extremes.
struct Belief {
  TimingProfiles timings;
  int sharers;
  int cycles;  // of a trip as it is written
};

struct Variant {
  Variant(const LoopBody& lifted, const Program& program, const RuleSet& rules, const Belief& belief,
          Pressure limit, bool mayPipeline)
      : body(lifted),
        graph(body, program, rules, belief.timings, belief.sharers),
        search(graph, limit, mayPipeline) {}

  const LoopBody& body;
  TripGraph graph;
  TripSearch search;
};

Freedoms without(Freedoms freedoms, Freedom freedom) {
  freedoms.remove(freedom);
  return freedoms;
}

class LoopSearch {
 public:
  LoopSearch(Editor& editor, const PassContext& context, const ProgramAnalysis& known, const LoopSite& site,
             Effort effort)
      : editor_(editor),
        program_(editor.program()),
        context_(context),
        known_(known),
        site_(site),
        effort_(effort),
        scorer_(program_, context, known, site),
        written_(scorer_.score(site.trip)),
        bestScore_(written_) {}

  Outcome run() {
    for (const Recipe& recipe : recipes()) addBody(recipe);
    if (bodies_.empty()) return {.why = "its registers cannot be told apart into values"};
    const Kernel* kernel = kernelOf(program_, known_.cfg.blocks[site_.loop->head]);
    const RegisterCounts named = registersNamedIn(kernelItems(program_, known_.cfg, site_.loop->head));
    const RegisterCounts usual = budgetOf(program_, kernel, named, 0);
    searchWithin(usual);
    if (const RegisterCounts more = budgetOf(program_, kernel, named, context_.wavesPerSimd); more != usual) {
      scorer_.limitWaves(context_.wavesPerSimd);
      searchWithin(more);
    }
    decline("it is at the bound of its busiest unit, or of its issue");
    const bool hasSlack = bestScore_.sparse > kSlack * leastBound_ * kMeasuredTrips;
    return {std::move(best_), written_, bestScore_, hasSlack, bestWaves_, std::move(why_)};
  }

 private:
  [[nodiscard]] std::vector<Recipe> recipes() const {
    const auto has = [this](Trait trait) {
      return std::ranges::any_of(site_.body, [trait](const Instruction& item) { return item.is(trait); });
    };
    const Freedoms all = effort_.freedoms;
    std::vector<Recipe> found;
    const auto add = [&found](Recipe recipe) {
      if (std::ranges::count(found, recipe) == 0) found.push_back(recipe);
    };
    for (const Freedoms base : {all, has(Trait::PackedF32) ? without(all, Freedom::SplitPacked) : all}) {
      add({base});
      add({base, base.has(Freedom::RemoveCopies)});
      add({without(without(base, Freedom::HoistInvariants), Freedom::RestoreSpills)});
    }
    add({without(all, Freedom::RemoveCopies)});
    return found;
  }

  void addBody(const Recipe& recipe) {
    std::optional<LoopBody> body = liftLoop(editor_, site_, recipe.freedoms);
    if (!body || !hasOrder(*body)) return;
    if (recipe.freedoms.has(Freedom::RemoveDeadCode)) removeDeadCode(*body);
    removeCopies(*body, recipe.keepLoadsFree);
    if (recipe.freedoms.has(Freedom::HoistInvariants) && !site_.hasBoundary) hoistInvariants(*body);
    if (std::ranges::count(bodies_, body->fates, &LoopBody::fates) > 0) return;
    tieAccumulators(*body);
    if (hasOrder(*body)) bodies_.push_back(std::move(*body));
  }

  void searchWithin(RegisterCounts budget) {
    const int waves = scorer_.waves();
    std::vector<Belief> beliefs{
        {context_.timings.withoutConflicts(), 1, written_.sparse * waves * site_.trips / kMeasuredTrips}};
    if (waves > 1 || written_.sparse != written_.stated.normal)
      beliefs.push_back(
          {context_.timings, waves, written_.stated.normal * waves * site_.trips / kMeasuredTrips});
    const Pressure limit{std::max(budget.vgprs + budget.agprs - kSpareRegisters, 1),
                         budget.vgprs - kSpareRegisters};
    const bool mayPipeline = effort_.freedoms.has(Freedom::Pipeline) && !site_.hasBoundary;
    const auto tries = static_cast<int>(std::clamp<int64_t>(
        effort_.steps / bodies_.front().size() / std::ssize(beliefs), kFewestTries, kMostTries));
    for (const Belief& belief : beliefs) {
      std::list<Variant> variants;
      for (const LoopBody& body : bodies_) {
        const int bound =
            variants.emplace_back(body, program_, known_.rules, belief, limit, mayPipeline).graph.pairedBound;
        leastBound_ = std::min<double>(leastBound_, bound);
        if (bound * 100.0 >= belief.cycles * (100 - effort_.marginPercent)) variants.pop_back();
      }
      race(variants, tries);
      variants.erase(std::next(variants.begin(), std::min<ptrdiff_t>(std::ssize(variants), kFinalVariants)),
                     variants.end());
      for (Variant& variant : variants) {
        const bool isFirst = &variant == &variants.front();
        for (int tightened = 0; !tryBest(variant, budget, tries) && isFirst && tightened < kTightenings;
             ++tightened) {
          variant.search.tighten(kSpareRegisters << tightened);
          variant.search.run(tries / 8);
        }
      }
    }
  }

  /// Each round halves the field. The most promising variant ends up first.
  void race(std::list<Variant>& variants, int tries) const {
    int left = tries;
    for (size_t kept = variants.size(); kept > 0; kept /= 2) {
      const int share = std::max(left / (kept > 1 ? 2 : 1) / static_cast<int>(kept), 1);
      auto variant = variants.begin();
      for (size_t count = 0; count < kept; ++count, ++variant, left -= share) {
        if (context_.progress)
          context_.progress("reassigning and pipelining a loop",
                            1 - std::max(left, 0) / static_cast<double>(tries));
        variant->search.run(share);
      }
      variants.sort([](const Variant& one, const Variant& other) {
        return one.search.bestCost() < other.search.bestCost();
      });
    }
  }

  /// Returns whether any of the variant's best schedules got registers.
  bool tryBest(const Variant& variant, RegisterCounts budget, int tries) {
    const std::span<const TripSearch::Found> best = variant.search.best();
    bool fits = false;
    for (const TripSearch::Found& found :
         best.first(std::min<size_t>(best.size(), 1 + tries / kTriesPerFinalist))) {
      const bool mayFit =
          pressureOf(variant.graph, found.schedule).beyond({budget.vgprs + budget.agprs, budget.vgprs}) == 0;
      const std::optional<Allocation> allocation =
          mayFit ? allocate(variant.body, Layout(variant.body, variant.graph, found.schedule), budget,
                            program_.target)
                 : std::nullopt;
      std::optional<NewLoop> loop = allocation
                                        ? buildLoop(editor_, site_, variant.body, variant.graph,
                                                    found.schedule, *allocation, budget, effort_.freedoms)
                                        : std::nullopt;
      if (!loop) decline(kLacksRegisters);
      // The next ones are much alike, and a failure takes long.
      if (!loop) break;
      fits = true;
      consider(std::move(*loop));
    }
    return fits;
  }

  void consider(NewLoop loop) {
    const LoopScore score = scorer_.score(draftKernel(loop, site_, program_.target), site_.trips);
    const auto overhead = static_cast<int>(loop.entry.size() + loop.epilogues.front().copies.size()) *
                          context_.timings.normal.issue;
    if (const std::string_view fault = whyNotEarned(score, written_, effort_.marginPercent, overhead);
        !fault.empty())
      return decline(fault);
    if (best_ && score.total() >= bestScore_.total()) return;
    best_ = std::move(loop);
    bestScore_ = score;
    bestWaves_ = scorer_.waves();
  }

  void decline(std::string_view why) {
    if (why_.empty()) why_ = why;
  }

  Editor& editor_;
  const Program& program_;
  const PassContext& context_;
  const ProgramAnalysis& known_;
  const LoopSite& site_;
  Effort effort_;
  LoopScorer scorer_;
  LoopScore written_;
  LoopScore bestScore_;
  std::vector<LoopBody> bodies_;
  std::optional<NewLoop> best_;
  double leastBound_ = INT32_MAX;
  int bestWaves_ = 0;
  std::string why_;
};

}  // namespace

Outcome searchLoop(Editor& editor, const PassContext& context, const ProgramAnalysis& known, LoopSite& site,
                   Effort effort) {
  Outcome plain = LoopSearch(editor, context, known, site, effort).run();
  if (!plain.loop && plain.why == kLacksRegisters && effort.freedoms.hasAny(kRenaming)) {
    // The input's own registers always fit.
    kRenaming.forEach([&effort](Freedom freedom) { effort.freedoms.remove(freedom); });
    Outcome kept = LoopSearch(editor, context, known, site, effort).run();
    return kept.loop ? std::move(kept) : std::move(plain);
  }
  if (!effort.freedoms.has(Freedom::Unroll) || !plain.hasSlack || site.leavesEarly() || site.hasBoundary ||
      site.body.size() > kLongestUnrolled || site.loop->matrixInstructions == 0)
    return plain;
  LoopSite twice = unrolled(site);
  Outcome longer = LoopSearch(editor, context, known, twice, effort).run();
  const double gain =
      1 - static_cast<double>(longer.score.total()) / static_cast<double>(plain.score.total());
  if (!longer.loop || gain * 100 < kUnrollMargins * effort.marginPercent) return plain;
  site = std::move(twice);
  return longer;
}

}  // namespace asmopt::loops
