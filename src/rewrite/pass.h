// What a pass is, and what the passes of one run share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "analysis/finding.h"
#include "analysis/hardware/gaps.h"
#include "analysis/hardware/policy.h"
#include "ir/editor.h"
#include "isa/timings.h"

namespace asmopt {

struct PassOption {
  std::string_view name;
  int64_t defaultValue;
  int64_t minimum;  // a range of 0..1 is a switch, written true or false
  int64_t maximum;
  std::string_view help;
};

/// A value for every option of a pass.
using PassOptions = std::map<std::string, int64_t, std::less<>>;

struct ProgramAnalysis;

/// What the loop rewriter may do. Each is a pass; those that stand together share one search.
enum class Freedom : uint8_t {
  RemoveCopies,
  RestoreSpills,
  HoistInvariants,
  RemoveDeadCode,
  SplitPacked,
  PairDual,
  Reassign,
  Pipeline,
  Unroll,
  Count
};
using Freedoms = EnumSet<Freedom>;
/// With any of these, a value may get another register.
constexpr Freedoms kRenaming{Freedom::Reassign, Freedom::RemoveCopies, Freedom::RestoreSpills,
                             Freedom::HoistInvariants, Freedom::Unroll};

/// Where a program has gaps. Without source counters, waits and nops open no others, so a repair need look
/// nowhere else.
struct KnownGaps {
  Revision revision = Revision::None;
  std::vector<uint32_t> lackWaits;  // positions, until waits are inserted
  std::vector<bool> involved;       // by id: the items at either end of a gap
};

/// Why one of the input's gaps may stay.
enum class Tolerance : uint8_t {
  WhileHarmless,
  RuledOut,  // only `findGaps` knows that it is harmless
  Open,      // by --no-repair or `allow=`
};

/// What the passes of one run over one file share.
struct PassContext {
  Policy policy;
  TimingProfiles timings;
  bool wantRemarks = false;
  std::vector<Finding> remarks;
  std::function<void(std::string_view what, double fraction)> progress;  // may be empty

  /// The input's own gaps that --check passes in silence, or all of them under --no-repair: consumer id,
  /// producer id, rule and reason.
  std::set<std::tuple<uint32_t, uint32_t, std::string_view, Tolerance>> toleratedGaps;
  /// The ids of the two accesses of each race that is an error and gets no cure.
  std::vector<std::pair<uint32_t, uint32_t>> openRaces;
  /// Hashes of regions that a pass has tried and could not improve, so that a later round skips them.
  std::unordered_set<uint64_t> settledRegions;
  std::optional<KnownGaps> knownGaps;
  Cached<ProgramAnalysis> analysis;  // see `analyse`

  Freedoms freedoms;     // of the pass that runs, and of those directly before it
  int wavesPerSimd = 0;  // from --waves-per-simd; 0 keeps the occupancy
};

/// Records what the passes must know about the input as it was written. Call it once, before any pass.
void prepareContext(const Program& program, PassContext& context);
/// The same, given the result of `findGaps`.
void prepareContext(const Program& program, std::span<const Gap> gaps, PassContext& context);

enum class FactsAt : uint8_t { Input, StartOfStep, WithinStep };
/// Puts `findFacts` on the items. A step is validated by the facts of the text that it starts from, so no
/// freedom is added within one. Only the input says which nops were meant.
void learnFacts(Editor& editor, PassContext& context, FactsAt when);
/// Gives `kKeptNopNote` to the nops that were unexplained and no longer look it.
void noteKeptNops(Editor& editor, const PassContext& context);

struct Pass {
  std::string_view name;
  std::string_view summary;
  std::span<const PassOption> options;
  /// Returns whether the program changed. Throws InputError for a request that cannot be met.
  bool (*run)(Editor&, const PassOptions&, PassContext&);
  /// A change by this pass can give earlier passes more to do, so the runner repeats the pipeline.
  bool repeatsPipeline = false;
  /// For options that choose rules: the checker and the validator must see them too. May be null.
  void (*configure)(const PassOptions&, Policy&) = nullptr;
  bool changesOperands = false;  // so its result is validated by value
  /// Empty unless it is a pass of the loop rewriter, which changes registers and blocks.
  Freedoms freedoms{};
};

}  // namespace asmopt
