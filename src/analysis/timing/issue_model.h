// The core of the cycle model: a wave issues in order to the units of its SIMD, which other waves may share.
// It runs the normal and the slow-memory profile side by side. Waits are up to its users.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "analysis/timing/loop_estimate.h"

namespace asmopt {

/// A time or duration in both profiles. The two are computed as one vector: read as a whole after they were
/// written one by one, they would stall the host in the innermost loop of every search.
struct Cycles {
  using Both [[gnu::vector_size(8)]] = int;

  int normal = 0;
  int slow = 0;

  static Cycles of(Both both) { return std::bit_cast<Cycles>(both); }
  [[nodiscard]] Both both() const { return std::bit_cast<Both>(*this); }

  friend Cycles operator+(Cycles a, Cycles b) { return of(a.both() + b.both()); }
  friend Cycles operator-(Cycles a, Cycles b) { return of(a.both() - b.both()); }
  friend Cycles operator*(Cycles a, int factor) { return {a.normal * factor, a.slow * factor}; }
  Cycles& operator+=(Cycles other) { return *this = *this + other; }
  bool operator==(const Cycles&) const = default;
};

inline Cycles later(Cycles a, Cycles b) { return Cycles::of(a.both() > b.both() ? a.both() : b.both()); }

constexpr Cycles timing(const TimingProfiles& profiles, int Timings::* field) {
  return {profiles.normal.*field, profiles.slowMemory.*field};
}

/// What one instruction costs.
struct Cost {
  Cycles issue;               // for which it holds its wave
  Cycles busy;                // of its unit
  Cycles latency;             // from its unit taking it up to its result
  uint32_t closedToValu = 0;  // of a matrix instruction: see `cyclesClosedToValu`
  Lane lane = Lane::Scalar;
  uint8_t dwords = 0;               // that it has in flight
  bool blocksValu : 1 = false;      // a matrix instruction that runs on the VALU
  bool waitsForMatrix : 1 = false;  // a VALU that cannot run beside a matrix instruction
  bool writesScalar : 1 = false;    // a VALU with a result in an SGPR or vcc
  bool scalarAlu : 1 = false;       // branches too
  bool compares : 1 = false;        // on the scalar ALU
  bool branches : 1 = false;
};

Cost costOf(const Instruction& instruction, const Program& program, const TimingProfiles& timings);

/// What the waves of one SIMD share. Of LDS and memory that is the SIMD's part of the compute unit's.
struct Units {
  static constexpr uint32_t kRing = 64;
  struct Queue {
    Cycles free;
    uint32_t count = 0;
    std::array<Cycles, kRing> started{};
  };

  Cycles matrixStart;
  Cycles matrixFree;
  uint32_t closedToValu = 0;
  Cycles valuFree;
  Cycles memoryPortFree;  // LDS and memory instructions issue through one port
  Queue lds;
  Queue vmem;
  uint32_t dwords = 0;
  std::array<Cycles, kRing> dwordDone{};
};

/// One wave. It must not outlive `units`.
class IssueModel {
 public:
  struct Issued {
    Cycles issue;
    Cycles start;
    Cycles done;
  };

  IssueModel(const TimingProfiles& timings, Units& units)
      : units_(&units),
        slot_(timing(timings, &Timings::issue)),
        coissue_(timing(timings, &Timings::coissue)),
        packedDelay_(timing(timings, &Timings::packedAfterMatrix)),
        memoryDelay_(timing(timings, &Timings::memoryAfterMatrix)),
        scalarDelay_(timing(timings, &Timings::scalarAfterValu)),
        branchDelay_(timing(timings, &Timings::branchAfterCompare)),
        ldsInterval_(timing(timings, &Timings::ldsInterval)),
        ldsDepth_(depthOf(timings.normal, &Timings::ldsQueueDepth)),
        vmemDepth_(depthOf(timings.normal, &Timings::vmemQueueDepth)),
        dwordsInFlight_(std::min(static_cast<uint32_t>(timings.normal.dwordsInFlight), Units::kRing)) {}

  /// Takes the state of a wave that issues to a copy of these units.
  void resume(const IssueModel& other) {
    Units* const own = units_;
    *this = other;
    units_ = own;
  }

  [[nodiscard]] Cycles now() const { return now_; }
  void stallUntil(Cycles time) { now_ = later(now_, time); }
  void spend(Cycles cycles) { now_ += cycles; }

  /// The first time from `time` on at which the instruction could issue, whatever its operands.
  [[nodiscard, gnu::always_inline]] Cycles acceptedAt(const Cost& cost, Cycles time) const {
    const Units& units = *units_;
    switch (cost.lane) {
      case Lane::Matrix: return later(time, later(units.matrixFree, units.valuFree));
      case Lane::Valu:
        time = later(time, cost.waitsForMatrix ? later(packedFree_, units.valuFree) : units.valuFree);
        if (units.closedToValu == 0) return time;
        return Cycles::of(Cycles::Both{nextOpen(time.normal, units.matrixStart.normal),
                                       nextOpen(time.slow, units.matrixStart.slow)});
      case Lane::Lds: return later(later(time, ldsFree_), roomIn(units.lds, ldsDepth_));
      case Lane::Vmem: return later(time, roomIn(units.vmem, vmemDepth_));
      default:
        return cost.scalarAlu ? later(time, cost.branches ? later(scalarFree_, branchFree_) : scalarFree_)
                              : time;
    }
  }

  [[gnu::always_inline]] Issued issue(const Cost& cost) {
    Units& units = *units_;
    const Cycles time = acceptedAt(cost, now_);
    Issued issued{time, time, time + cost.latency};
    now_ = time + cost.issue;
    switch (cost.lane) {
      case Lane::Matrix:
        units.matrixStart = time;
        units.matrixFree = time + cost.busy;
        units.closedToValu = cost.closedToValu;
        units.valuFree = cost.blocksValu ? units.matrixFree : time + slot_;
        packedFree_ = units.matrixFree + packedDelay_;
        memoryFree_ = time + memoryDelay_;
        break;
      case Lane::Valu: {
        const Cycles::Both beside = time.both() < units.matrixFree.both();
        stallUntil(time + Cycles::of(beside & coissue_.both()));
        units.valuFree = now_;
        // It does not wait for the matrix instruction of another wave, but neither does it hide under it.
        if (cost.waitsForMatrix) units.matrixFree += Cycles::of(beside & cost.issue.both());
        if (cost.writesScalar) scalarFree_ = time + scalarDelay_;
        break;
      }
      case Lane::Lds:
        ldsFree_ = time + ldsInterval_;
        enqueue(units.lds, cost, issued);
        break;
      case Lane::Vmem:
        if (dwordsInFlight_ != 0)
          issued.start =
              later(time, units.dwordDone[(units.dwords + cost.dwords - 1 - dwordsInFlight_) % Units::kRing]);
        enqueue(units.vmem, cost, issued);
        for (int dword = 0; dword < cost.dwords; ++dword)
          units.dwordDone[units.dwords++ % Units::kRing] = issued.done;
        break;
      default:
        if (cost.compares) branchFree_ = now_ + branchDelay_;
    }
    return issued;
  }

 private:
  static uint32_t depthOf(const Timings& timings, int Timings::* depth) {
    return std::min(static_cast<uint32_t>(timings.queueDepth != 0 ? timings.queueDepth : timings.*depth),
                    Units::kRing);
  }

  [[nodiscard]] int nextOpen(int time, int matrixStart) const {
    const auto offset = static_cast<uint32_t>(time - matrixStart);
    return offset < 32 ? time + std::countr_one(units_->closedToValu >> offset) : time;
  }

  [[nodiscard]] Cycles roomIn(const Units::Queue& queue, uint32_t depth) const {
    return later(later(memoryFree_, units_->memoryPortFree),
                 queue.started[(queue.count - depth) % Units::kRing]);
  }

  void enqueue(Units::Queue& queue, const Cost& cost, Issued& issued) {
    units_->memoryPortFree = issued.issue + slot_;
    issued.start = queue.started[queue.count++ % Units::kRing] = later(issued.start, queue.free);
    issued.done = issued.start + cost.latency;
    queue.free = issued.start + cost.busy;
  }

  Units* units_;
  Cycles now_;
  Cycles packedFree_;
  Cycles memoryFree_;
  Cycles ldsFree_;
  Cycles scalarFree_;
  Cycles branchFree_;

  Cycles slot_;
  Cycles coissue_;
  Cycles packedDelay_;
  Cycles memoryDelay_;
  Cycles scalarDelay_;
  Cycles branchDelay_;
  Cycles ldsInterval_;
  uint32_t ldsDepth_;
  uint32_t vmemDepth_;
  uint32_t dwordsInFlight_;
};

}  // namespace asmopt
