#include "analysis/memory/lds_races.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/hardware/queue_model.h"
#include "analysis/memory/synchronization.h"
#include "ir/forms/fields.h"
#include "ir/intent.h"

namespace asmopt {
namespace {

using Traced = KernelTrace::Access;
using Kind = LdsRace::Kind;

constexpr uint8_t kDone = 255;
constexpr uint8_t kMostDecisions = 2;
constexpr uint32_t kUsualWaves = 4;
constexpr size_t kMostOpen = 1024;

/// An access that another may still meet.
struct Open {
  uint32_t access;
  uint32_t crossed = kNone;    // the latest barrier that it went through unfinished
  uint32_t signalled = kNone;  // the signal of a barrier that has not been waited for
  Queue queue;
  uint8_t age = 0;  // younger operations in its queue, or kDone. These are the least on any path.
  uint8_t ageAtBarrier = kDone;
  uint8_t ageAtSignal = kDone;
  uint8_t decisions = 0;

  [[nodiscard]] auto key() const { return std::tie(access, crossed, signalled); }
};

bool join(std::vector<Open>& ours, const std::vector<Open>& theirs) {
  bool changed = false;
  for (const Open& open : theirs) {
    auto known = std::ranges::lower_bound(ours, open.key(), {}, &Open::key);
    if (known == ours.end() || known->key() != open.key()) {
      if (ours.size() == kMostOpen) continue;
      known = ours.insert(known, open);
      changed = true;
    }
    for (const auto field : {&Open::age, &Open::ageAtBarrier, &Open::ageAtSignal, &Open::decisions}) {
      changed |= open.*field < (*known).*field;
      (*known).*field = std::min((*known).*field, open.*field);
    }
  }
  return changed;
}

bool writesLds(const Instruction& item) {
  return item.is(Trait::Ds) ? item.is(Trait::Store) : item.is(Trait::LdsFill);
}

/// Waves may meet here in a way that is not followed.
bool maySynchronize(const Instruction& item) {
  const bool readsAtomically =
      item.is(Trait::Atomic) && item.isAny({Trait::Ds, Trait::Flat}) && item.find(Role::Result) != nullptr;
  return item.kind == ItemKind::Opaque ||
         item.isAny({Trait::Call, Trait::Sleep, Trait::AsyncArrive, Trait::Gws}) || readsAtomically ||
         (item.is(Trait::BarrierWait) && !isWorkgroupBarrier(item));
}

class RaceFinder {
 public:
  RaceFinder(const Program& program, const KernelTrace& trace)
      : program_(program),
        cfg_(cfgOf(program)),
        trace_(trace),
        nodes_(trace.unrolling.nodes),
        atStart_(nodes_.size()) {
    peers_.fill(UINT32_MAX);
    for (const UnrolledNode& node : nodes_)
      if (std::ranges::any_of(itemsOf(program, cfg_.blocks[node.block]),
                              [](const Instruction& item) { return item.is(Trait::Barrier); }))
        for (uint32_t wave = 0; wave < peers_.size(); ++wave)
          peers_.at(wave) &= (node.waves >> wave & 1) != 0 ? node.waves : ~node.waves;
  }

  std::vector<LdsRace> run() {
    std::set<std::pair<uint32_t, uint32_t>> work;  // block and node
    for (uint32_t node = 0; node < nodes_.size(); ++node) work.emplace(nodes_[node].block, node);
    while (!work.empty()) {
      const uint32_t node = work.extract(work.begin()).value().second;
      const std::vector<Open> open = walk(node, false);
      for (const uint32_t next : nodes_[node].successors)
        if (join(atStart_[next], open)) work.emplace(nodes_[next].block, next);
    }
    for (uint32_t node = 0; node < nodes_.size(); ++node) walk(node, true);
    std::vector<LdsRace> races;
    races.reserve(races_.size());
    for (const auto& [key, race] : races_) races.push_back(race);
    return races;
  }

 private:
  struct Meeting {
    uint32_t earlierWave;
    uint32_t laterWave;
    int64_t byte;  // from the earlier access's offset
  };
  struct Overlap {
    std::optional<Meeting> acrossWaves;
    std::optional<Meeting> withinWave;
  };

  [[nodiscard]] uint32_t positionOf(const Instruction& item) const {
    return static_cast<uint32_t>(&item - program_.items.data());
  }

  std::vector<Open> walk(uint32_t node, bool reports) {
    std::vector<Open> open = atStart_[node];
    const Block& block = cfg_.blocks[nodes_[node].block];
    uint32_t next = trace_.firstAccess[node];
    for (const Instruction& item : itemsOf(program_, block)) {
      if (item.is(Trait::Wait)) {
        for (Open& each : open)
          if (const uint8_t count = item.waits[counterOf(each.queue, program_.target)];
              isFinishedBy(count, each.age, true))
            each.age = kDone;
      } else if (maySynchronize(item) || item.mayGoUncounted()) {
        open.clear();
      } else if (isWorkgroupBarrier(item)) {
        passBarrier(item, open);
      }
      const Queues queues = completionQueues(item, program_.target);
      queues.forEach([&](Queue queue) {
        // What keeps no order is taken to count too, as its author would.
        for (Open& each : open) {
          if (each.queue != queue || each.age == kDone) continue;
          if (++each.age >= capacityOf(queue, program_.target)) each.age = kDone;
        }
      });
      for (; next < trace_.firstAccess[node + 1] && trace_.accesses[next].item == &item; ++next) {
        const LdsFootprint footprint = trace_.accesses[next].footprint;
        if (footprint.pattern == nullptr || !footprint.pattern->isCertain || footprint.empty() ||
            nodes_[node].isSpeculative || item.mayGoUncounted())
          continue;
        for (size_t at = 0; reports && at < open.size(); ++at)
          compare(open[at], trace_.accesses[next], queues.has(open[at].queue));
        queues.forEach([&](Queue queue) { open.push_back({.access = next, .queue = queue}); });
      }
    }
    // Whether a loop goes on, or some lanes do, is no decision that could depend on another.
    const Instruction& last = program_.items[block.end - 1];
    const bool decides = nodes_[node].isUndecided && !last.reads({reg::kExecLo, 1}) &&
                         !continuesOrEndsLoop(nodes_[node].block);
    std::erase_if(open, [decides](Open& each) { return decides && ++each.decisions > kMostDecisions; });
    return open;
  }

  [[nodiscard]] bool continuesOrEndsLoop(uint32_t index) const {
    const auto goesBack = [this](uint32_t block) {
      return std::ranges::any_of(cfg_.blocks[block].successors,
                                 [block](uint32_t next) { return next <= block; });
    };
    return goesBack(index) || (index + 1 < cfg_.blocks.size() &&
                               cfg_.blocks[index + 1].successors.size() == 1 && goesBack(index + 1));
  }

  void passBarrier(const Instruction& item, std::vector<Open>& open) const {
    const bool isWhole = item.fields->operands.empty();
    for (Open& each : open) {
      if (!signalsBarrier(item)) break;
      each.signalled = positionOf(item);
      each.ageAtSignal = each.age;
    }
    if (!isWhole && !item.is(Trait::BarrierWait)) return;
    std::erase_if(open, [](Open& each) {
      if (each.signalled == kNone) return false;
      each.crossed = std::exchange(each.signalled, kNone);
      each.ageAtBarrier = std::exchange(each.ageAtSignal, kDone);
      return each.ageAtBarrier == kDone;
    });
  }

  const Overlap& overlapOf(LdsFootprint earlier, LdsFootprint later) {
    const int64_t shift = later.offset - earlier.offset;
    const auto [known, isNew] = overlaps_.try_emplace({earlier.pattern, later.pattern, shift});
    Overlap& overlap = known->second;
    if (!isNew || !firstCommonByte(earlier.pattern->all, later.pattern->all, shift)) return overlap;
    // If the size is not known, only the waves that nearly every workgroup has give an alarm.
    const uint32_t waves =
        trace_.workgroup.size == Workgroup::Size::Unknown ? kUsualWaves : trace_.workgroup.waveCount();
    for (uint32_t first = 0; first < waves; ++first) {
      for (uint32_t second = 0; second < waves; ++second) {
        std::optional<Meeting>& meeting = first == second ? overlap.withinWave : overlap.acrossWaves;
        if (meeting || (peers_.at(first) >> second & 1) == 0) continue;
        if (const auto byte =
                firstCommonByte(earlier.pattern->byWave[first], later.pattern->byWave[second], shift))
          meeting = Meeting{first, second, *byte};
      }
    }
    return overlap;
  }

  void compare(const Open& open, const Traced& later, bool laterHasAgedIt) {
    const Traced& earlier = trace_.accesses[open.access];
    const Instruction& first = *earlier.item;
    const Instruction& second = *later.item;
    if (earlier.footprint.end() <= later.footprint.begin() ||
        later.footprint.end() <= earlier.footprint.begin() || (!writesLds(first) && !writesLds(second)) ||
        (first.is(Trait::Atomic) && second.is(Trait::Atomic)))
      return;
    // Waves often write or fill the same bytes, with the same data, rather than choose one to do it. Two
    // different DS instructions rarely do.
    const bool mayAgree =
        writesLds(first) && writesLds(second) && first.is(Trait::Ds) == second.is(Trait::Ds);
    if (mayAgree && (&first == &second || !first.is(Trait::Ds))) return;
    const Overlap& overlap = overlapOf(earlier.footprint, later.footprint);
    const bool transfers = !first.is(Trait::Ds) || (second.is(Trait::LdsDrain) && writesLds(first));
    const bool inWave = overlap.withinWave && open.age != kDone && transfers && !laterHasAgedIt;
    const bool isSizeKnown = trace_.workgroup.size != Workgroup::Size::Unknown;
    const bool acrossWaves = overlap.acrossWaves && (open.crossed != kNone || isSizeKnown);
    if (!acrossWaves && !inWave) return;
    const Meeting meeting = acrossWaves ? *overlap.acrossWaves : *overlap.withinWave;
    const Kind kind = !acrossWaves            ? Kind::UnfinishedInWave
                      : open.crossed == kNone ? Kind::NoBarrier
                                              : Kind::UnfinishedAtBarrier;
    const LdsRace race{kind,
                       positionOf(first),
                       positionOf(second),
                       kind == Kind::UnfinishedAtBarrier ? open.crossed : kNone,
                       meeting.earlierWave,
                       meeting.laterWave,
                       meeting.byte + earlier.footprint.offset,
                       counterOf(open.queue, program_.target),
                       kind == Kind::UnfinishedAtBarrier ? open.ageAtBarrier : open.age,
                       isSizeKnown && open.decisions == 0 && !mayAgree};
    LdsRace& known = races_.try_emplace({race.later, race.earlier, kind, race.barrier}, race).first->second;
    known.count = std::min(known.count, race.count);
    known.isCertain |= race.isCertain;
  }

  const Program& program_;
  const Cfg& cfg_;
  const KernelTrace& trace_;
  const std::vector<UnrolledNode>& nodes_;
  std::vector<std::vector<Open>> atStart_;
  std::array<uint32_t, 32> peers_{};  // by wave: those that run the same barrier instructions
  std::map<std::tuple<const LdsPattern*, const LdsPattern*, int64_t>, Overlap> overlaps_;
  std::map<std::tuple<uint32_t, uint32_t, Kind, uint32_t>, LdsRace> races_;
};

}  // namespace

const Rule& ruleOf(const LdsRace& race) {
  return ruleNamed(race.kind == Kind::NoBarrier             ? "race-barrier"
                   : race.kind == Kind::UnfinishedAtBarrier ? "race-unfinished"
                                                            : "race-transfer");
}

uint32_t placeOfCure(const Program& program, const LdsRace& race, const Policy& policy) {
  const std::string_view rule = ruleOf(race).id;
  const Instruction& earlier = program.items[race.earlier];
  const bool isDisputed = race.kind == Kind::UnfinishedAtBarrier && earlier.is(Trait::Ds);
  if (race.kind == Kind::NoBarrier || policy.memoryWaits == MemoryWaits::Keep ||
      policy.sets(rule, RuleLevel::Off) || (isDisputed && !policy.disputedRules) ||
      allows(program, &earlier, rule) || allows(program, &program.items[race.later], rule))
    return kNone;
  uint32_t place = race.barrier != kNone ? race.barrier : race.later;
  while (place > 0 && program.items[place - 1].isAny({Trait::SetBanks, Trait::Clause, Trait::DelayAlu}))
    --place;
  return program.items[place].pinned || program.items[place].glued ? kNone : place;
}

std::vector<LdsRace> findRaces(const Program& program, const KernelTrace& trace) {
  return RaceFinder(program, trace).run();
}

}  // namespace asmopt
