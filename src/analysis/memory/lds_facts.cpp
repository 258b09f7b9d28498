#include "analysis/memory/lds_facts.h"

#include <algorithm>
#include <set>

#include "analysis/memory/access_index.h"
#include "analysis/memory/lds_classes.h"

namespace asmopt {
namespace {

using Traced = KernelTrace::Access;

class Collector {
 public:
  Collector(const Program& program, LdsFacts& facts) : program_(program), facts_(facts) {}

  void add(const KernelTrace& trace) {
    const bool isSizeKnown = trace.workgroup.size != Workgroup::Size::Unknown;
    const std::optional<uint32_t> size =
        ldsSizeOf(program_, kernelOf(program_, cfgOf(program_).blocks[trace.function]));
    std::set<uint32_t> unknown;
    std::vector<const Traced*> named;
    for (const Traced& access : trace.accesses) {
      const LdsPattern* pattern = access.footprint.pattern;
      if (pattern == nullptr) {
        unknown.insert(positionOf(access));
        continue;
      }
      LdsFacts::Known& known = facts_.known[positionOf(access)];
      known.isChecked &= pattern->isCertain && isSizeKnown && !access.item->mayGoUncounted();
      known.conflictWays = std::max(known.conflictWays, pattern->conflictWays);
      if (access.footprint.empty() || !pattern->isCertain || !isSizeKnown ||
          trace.unrolling.nodes[access.node].isSpeculative)
        continue;
      known.end = std::max(known.end, access.footprint.end());
      checkBounds(access, size);
      if (access.item->ldsBuffer != 0) named.push_back(&access);
    }
    for (const uint32_t position : unknown) facts_.known.erase(position);
    checkNames(named);
    const std::vector<LdsRace> races = findRaces(program_, trace);
    facts_.races.insert(facts_.races.end(), races.begin(), races.end());

    if (!trace.holdsForEveryLaunch) {
      if (trace.workgroup.hasDescriptor && trace.workgroup.size != Workgroup::Size::Exact)
        facts_.lackSize.push_back(trace.function);
      return;
    }

    facts_.classes.resize(program_.nextId);
    classifyAccesses(program_, trace, facts_.classes);
  }

 private:
  [[nodiscard]] uint32_t positionOf(const Traced& access) const { return program_.positionOf(*access.item); }

  /// An access that lies wholly beyond the stated size may be of LDS that the launch adds, and kernels read
  /// past the end of their last tile on purpose.
  void checkBounds(const Traced& access, std::optional<uint32_t> size) {
    const uint32_t chipLimit = program_.target.info().ldsBytes;
    const LdsFootprint footprint = access.footprint;
    const bool isStated = size && (footprint.begin() < *size || program_.launch.ldsBytes);
    const uint32_t limit = footprint.end() > chipLimit || !isStated ? chipLimit : *size;
    if (footprint.end() <= limit || !reported_.insert(positionOf(access)).second) return;
    const ByteRanges beyond{{limit, INT64_MAX / 2}};
    for (uint32_t wave = 0; wave < footprint.pattern->byWave.size(); ++wave)
      if (const auto byte = firstCommonByte(beyond, footprint.pattern->byWave[wave], footprint.offset))
        return facts_.overruns.push_back({positionOf(access), wave, *byte, limit, limit == chipLimit});
  }

  void checkNames(std::span<const Traced* const> named) {
    std::set<std::pair<uint16_t, uint16_t>> refuted;
    AccessIndex index;
    for (const Traced* later : named) {
      if (!index.add(*later)) continue;
      const LdsFootprint other = later->footprint;
      for (const Traced* earlier : index.near(other)) {
        const LdsFootprint one = earlier->footprint;
        const std::pair<uint16_t, uint16_t> names =
            std::minmax(earlier->item->ldsBuffer, later->item->ldsBuffer);
        if (names.first == names.second || refuted.contains(names)) continue;
        if (const auto byte =
                firstCommonByte(one.pattern->all, other.pattern->all, other.offset - one.offset)) {
          refuted.insert(names);
          facts_.falseNames.push_back({positionOf(*earlier), positionOf(*later), *byte + one.offset});
        }
      }
    }
  }

  const Program& program_;
  LdsFacts& facts_;
  std::set<uint32_t> reported_;
};

}  // namespace

const LdsFacts& ldsFactsOf(const Program& program) {
  return program.cached<LdsFacts>([&program] {
    const auto facts = std::make_shared<LdsFacts>();
    Collector collector(program, *facts);
    traceKernels(program, [&collector](const KernelTrace& trace) { collector.add(trace); });
    if (std::ranges::count(facts->classes, LdsClass{}) == std::ssize(facts->classes)) facts->classes.clear();
    return facts;
  });
}

}  // namespace asmopt
