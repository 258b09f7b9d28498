#include "analysis/timing/wave_roles.h"

#include <algorithm>
#include <map>

#include "analysis/memory/synchronization.h"
#include "analysis/timing/occupancy.h"
#include "ir/forms/fields.h"

namespace asmopt {
namespace {

/// How a wave comes to a block.
struct Approach {
  int barriers = 0;
  uint32_t priority = 0;
};

/// By block, along a shortest way. Waves share the way for as long as they share its nodes.
std::map<uint32_t, Approach> approachesOf(const Program& program, const Unrolling& unrolling, uint32_t wave) {
  std::map<uint32_t, Approach> byBlock;
  std::vector<bool> seen(unrolling.nodes.size());
  std::vector<std::pair<uint32_t, Approach>> queue{{0, {}}};
  for (size_t next = 0; next < queue.size(); ++next) {
    auto [index, approach] = queue[next];
    const UnrolledNode& node = unrolling.nodes[index];
    if (seen[index] || (node.waves >> wave & 1) == 0) continue;
    seen[index] = true;
    byBlock.try_emplace(node.block, approach);
    for (const Instruction& item : itemsOf(program, cfgOf(program).blocks[node.block])) {
      approach.barriers += holdsWave(item) ? 1 : 0;
      if (item.is(Trait::SetPriority)) approach.priority = item.imm & kPriorityMask;
    }
    // A branch that parts the waves may lead straight to where they meet again, and that node has them all.
    const auto isOwnWay = [&](uint32_t successor) {
      const uint32_t waves = unrolling.nodes[successor].waves;
      return (waves >> wave & 1) != 0 && (node.waves & ~waves) != 0;
    };
    const bool parts = std::ranges::any_of(node.successors, isOwnWay);
    for (const uint32_t successor : node.successors)
      if (!parts || isOwnWay(successor)) queue.emplace_back(successor, approach);
  }
  return byBlock;
}

class RoleFinder {
 public:
  RoleFinder(const Program& program, const KernelTrace& trace, std::span<const Loop> loops)
      : program_(program) {
    const Cfg& cfg = cfgOf(program);
    const Occupancy fit = occupancyOf(program, kernelOf(program, cfg.blocks[trace.function]));
    const uint32_t waves = std::min(trace.workgroup.waveCount(), fit.wavesInStep * simds_);
    for (uint32_t wave = 0; wave < waves && fit.wavesInStep > 1; ++wave)
      approaches_.push_back(approachesOf(program, trace.unrolling, wave));
    for (auto loop = std::ranges::lower_bound(loops, trace.function, {}, &Loop::tail);
         loop != loops.end() && cfg.blocks[loop->tail].function == trace.function; ++loop) {
      const auto code = codeOfTrip(program, cfg, *loop);
      const auto barriers =
          std::ranges::count_if(code, [](const Instruction* item) { return holdsWave(*item); });
      if (barriers > 0) loops_.push_back({&*loop, static_cast<int>(barriers)});
    }
  }

  void addTo(RolesByLoop& roles) const {
    for (const MeetingLoop& own : loops_) {
      const std::vector<WaveRole> crew = crewOf(own);
      if (std::ranges::adjacent_find(crew, std::not_equal_to{}) != crew.end())
        roles[idOfLoop(program_, *own.loop)] = crew;
    }
  }

 private:
  struct MeetingLoop {
    const Loop* loop;
    int barriers;  // in a trip
  };

  [[nodiscard]] bool runs(uint32_t wave, const MeetingLoop& loop) const {
    return approaches_[wave].contains(loop.loop->head);
  }

  /// The loop that `wave` is in while `first` is in `own`: that one, or the one most like it among those that
  /// only `wave` has. Null if none meets as often.
  [[nodiscard]] const MeetingLoop* loopOf(uint32_t wave, uint32_t first, const MeetingLoop& own) const {
    if (runs(wave, own)) return &own;
    const auto distance = [&](const MeetingLoop& other) {
      return std::tuple(std::abs(int64_t{other.loop->matrixInstructions} - own.loop->matrixInstructions),
                        std::abs(approaches_[wave].at(other.loop->head).barriers -
                                 approaches_[first].at(own.loop->head).barriers),
                        std::abs(int64_t{other.loop->instructions} - own.loop->instructions));
    };
    const MeetingLoop* best = nullptr;
    for (const MeetingLoop& other : loops_)
      if (other.barriers == own.barriers && runs(wave, other) && !runs(first, other) &&
          (best == nullptr || distance(other) < distance(*best)))
        best = &other;
    return best;
  }

  /// The waves on the SIMD of the first that runs the loop.
  [[nodiscard]] std::vector<WaveRole> crewOf(const MeetingLoop& own) const {
    uint32_t first = 0;
    while (first < approaches_.size() && !runs(first, own)) ++first;
    if (first == approaches_.size()) return {};
    std::vector<WaveRole> crew;
    int latest = 0;
    for (uint32_t wave = first % simds_; wave < approaches_.size(); wave += simds_) {
      const MeetingLoop* loop = loopOf(wave, first, own);
      if (loop == nullptr) return {};
      const Approach approach = approaches_[wave].at(loop->loop->head);
      crew.push_back({idOfLoop(program_, *loop->loop), approach.barriers, approach.priority});
      latest = std::max(latest, approach.barriers);
    }
    for (WaveRole& role : crew) role.barriersAhead = (latest - role.barriersAhead) % own.barriers;
    return crew;
  }

  const Program& program_;
  uint32_t simds_ = program_.target.info().simdsPerCu;
  std::vector<std::map<uint32_t, Approach>> approaches_;  // by wave
  std::vector<MeetingLoop> loops_;
};

}  // namespace

bool holdsWave(const Instruction& item) {
  return item.is(Trait::BarrierWait) || (isWorkgroupBarrier(item) && item.fields->operands.empty());
}

void findWaveRoles(const Program& program, const KernelTrace& trace, std::span<const Loop> loops,
                   RolesByLoop& roles) {
  const std::vector<UnrolledNode>& nodes = trace.unrolling.nodes;
  const auto hasSomeWaves = [&nodes](const UnrolledNode& node) { return node.waves != nodes.front().waves; };
  if (std::ranges::any_of(nodes, hasSomeWaves)) RoleFinder(program, trace, loops).addTo(roles);
}

}  // namespace asmopt
