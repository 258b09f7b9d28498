// Tuples are placed one by one, the most awkward first, each where its live range meets no other. The first
// attempts are choosy: values stay where the input has them, and a register rests for a while between two
// values, which spares waits and nops. Later attempts pack tighter. Where VGPRs come in banks, a tuple takes
// the bank of the operands around it, so that few switches remain.
#include "regalloc/allocator.h"

#include <array>

namespace asmopt {
namespace {

struct Strategy {
  bool keepsHomes;
  size_t rest;  // operations
};
constexpr auto kStrategies =
    std::to_array<Strategy>({{true, 32}, {false, 32}, {true, 8}, {false, 8}, {true, 0}, {false, 0}});
constexpr int kRetries = 10;
constexpr int kBankSweeps = 3;
constexpr int kUnplaced = -1;
constexpr size_t kBanks = 4;
constexpr size_t kBankFields = 4;

constexpr Reg startOf(RegFile file) {
  return file == RegFile::Vgpr ? reg::kVgpr0 : file == RegFile::Agpr ? reg::kAgpr0 : reg::kSgpr0;
}

class Allocator {
 public:
  Allocator(const LoopBody& body, const LoopLayout& layout, RegisterCounts budget, Target target)
      : body_(body),
        budget_(budget),
        hasBanks_(target.has(Feature::VgprBanks)),
        virtuals_(body),
        lives_(body, virtuals_, layout),
        tuples_(body.tuples.size()) {
    describeTuples();
    for (const std::vector<uint32_t>* ops : {&layout.hoisted, &layout.kernel})
      for (const uint32_t op : *ops) noteOperands(op, ops == &layout.kernel);
  }

  std::optional<Allocation> run() {
    for (const Strategy strategy : kStrategies) {
      std::vector<uint32_t> order = orderFor(strategy);
      packs_ = strategy.rest == 0;
      for (int retry = 0; retry <= (packs_ && !strategy.keepsHomes ? kRetries : 0); ++retry) {
        const auto failed = placeAll(order, strategy);
        if (failed == order.end()) return finish(order, strategy);
        // What did not fit gets an earlier pick.
        std::rotate(order.begin() + (failed - order.begin()) / 3, failed, failed + 1);
      }
    }
    return std::nullopt;
  }

 private:
  struct TupleState {
    int first = kUnplaced;
    int home = kUnplaced;
    size_t start = SIZE_MAX;  // in the kernel
    size_t length = 0;
    bool isUsed = false;
    std::vector<uint32_t> partners;                   // that must be in the same file
    std::vector<std::pair<size_t, size_t>> bankUses;  // field, and index in its list
  };

  void describeTuples() {
    for (const LiftedValue& value : body_.values) {
      if (value.tuple == kNone) continue;
      TupleState& state = tuples_[value.tuple];
      const Place home = value.entry != kNowhere ? value.entry : value.home;
      if (home < kFirstSpillSlot && (!state.isUsed || value.entry != kNowhere))
        state.home = home - value.offset;
      state.isUsed = true;
      size_t length = 0;
      for (const auto& [begin, end] : lives_.inKernel[virtuals_.of(value)]) {
        state.start = std::min(state.start, begin);
        length += end - begin;
      }
      state.length = std::max(state.length, length);
    }
  }

  void noteOperands(uint32_t op, bool inKernel) {
    const std::vector<ValueOperand>& ports = body_.ports[op];
    const auto tupleOf = [&](const ValueOperand& port) { return body_.values[port.firstValue()].tuple; };
    for (size_t at = 0; at < ports.size(); ++at) {
      for (const ValueOperand& other : ports)
        if (ports[at].sharesFile && other.sharesFile)
          tuples_[tupleOf(ports[at])].partners.push_back(tupleOf(other));
      const auto field = static_cast<size_t>(body_.op(op).item->operands()[at].bank);
      if (!hasBanks_ || !inKernel || field >= kBankFields) continue;
      tuples_[tupleOf(ports[at])].bankUses.emplace_back(field, bankUsers_.at(field).size());
      bankUsers_.at(field).push_back(tupleOf(ports[at]));
    }
  }

  [[nodiscard]] bool isLasting(uint32_t tuple) const {
    return 10 * tuples_[tuple].length >= 9 * (lives_.kernelEnd - lives_.kernelBegin);
  }

  [[nodiscard]] std::vector<uint32_t> orderFor(Strategy strategy) const {
    std::vector<uint32_t> order;
    for (uint32_t tuple = 0; tuple < tuples_.size(); ++tuple)
      if (tuples_[tuple].isUsed) order.push_back(tuple);
    std::ranges::stable_sort(order, {}, [&](uint32_t index) {
      const Tuple& tuple = body_.tuples[index];
      const bool hasChoice =
          tuple.files.hasAll({RegFile::Vgpr, RegFile::Agpr}) || (hasBanks_ && tuple.limit >= kVgprsPerBank);
      const bool goesHome = isLasting(index) && (strategy.keepsHomes || tuple.files.has(RegFile::Sgpr));
      return std::tuple(!tuple.pinned, !goesHome, hasChoice && !goesHome, !isLasting(index), -tuple.width,
                        tuples_[index].start);
    });
    return order;
  }

  std::vector<uint32_t>::iterator placeAll(std::vector<uint32_t>& order, Strategy strategy) {
    taken_.assign(reg::kCount, ProgramPoints(lives_.count));
    for (TupleState& state : tuples_) state.first = kUnplaced;
    // A tuple whose home is taken must not take that of another.
    for (const uint32_t tuple : order) {
      const Tuple& needs = body_.tuples[tuple];
      const bool goesHome = isLasting(tuple) && (strategy.keepsHomes || needs.files.has(RegFile::Sgpr));
      if ((needs.pinned || goesHome) && fitsAtHome(tuple, pointsOf(tuple, 0)))
        put(tuple, tuples_[tuple].home);
    }
    return std::ranges::find_if(order, [&](uint32_t tuple) {
      return tuples_[tuple].first == kUnplaced && (body_.tuples[tuple].pinned || !place(tuple, strategy));
    });
  }

  [[nodiscard]] std::vector<ProgramPoints> pointsOf(uint32_t tuple, size_t rest) const {
    std::vector<ProgramPoints> points;
    points.reserve(static_cast<size_t>(body_.tuples[tuple].width));
    for (uint32_t unit = virtuals_.firstOf(tuple); unit < virtuals_.firstOf(tuple + 1); ++unit)
      points.push_back(lives_.widened(unit, rest));
    return points;
  }

  [[nodiscard]] bool isFree(int first, const std::vector<ProgramPoints>& points) const {
    for (size_t word = 0; word < points.size(); ++word)
      if (taken_[static_cast<size_t>(first) + word].interferesWith(points[word])) return false;
    return true;
  }

  [[nodiscard]] bool allows(uint32_t index, RegFile file) const {
    return body_.tuples[index].files.has(file) &&
           std::ranges::none_of(tuples_[index].partners, [&](uint32_t other) {
             return tuples_[other].first != kUnplaced ? fileOf(static_cast<Reg>(tuples_[other].first)) != file
                                                      : !body_.tuples[other].files.has(file);
           });
  }

  [[nodiscard]] bool suits(const Tuple& tuple, int number) const {
    const bool straddles = hasBanks_ && number / kVgprsPerBank != (number + tuple.width - 1) / kVgprsPerBank;
    return (tuple.starts >> number % kResidues & 1U) != 0 && number <= tuple.limit && !straddles;
  }

  [[nodiscard]] bool fitsAtHome(uint32_t index, const std::vector<ProgramPoints>& points) const {
    const Tuple& tuple = body_.tuples[index];
    const int home = tuples_[index].home;
    if (home < 0 || home + tuple.width > reg::kCount || !isFree(home, points)) return false;
    const RegFile file = fileOf(static_cast<Reg>(home));
    const int number = home - startOf(file);
    // Beyond the budget lies only what the loop never touches.
    const bool isInside =
        number + tuple.width <= budget_.of(file) || (tuple.width == 1 && number >= budget_.of(file));
    return tuple.pinned || (allows(index, file) && suits(tuple, number) && isInside);
  }

  /// For each bank, the switches that it would cost against the tuples that are placed.
  [[nodiscard]] std::array<int, kBanks> switchesOf(uint32_t tuple) const {
    std::array<int, kBanks> switches{};
    for (const auto& [field, index] : tuples_[tuple].bankUses) {
      const std::vector<uint32_t>& users = bankUsers_.at(field);
      for (const size_t step : {size_t{1}, users.size() - 1}) {
        size_t other = (index + step) % users.size();
        while (users[other] != tuple && tuples_[users[other]].first == kUnplaced)
          other = (other + step) % users.size();
        for (size_t bank = 0; bank < kBanks && users[other] != tuple; ++bank)
          switches.at(bank) +=
              static_cast<size_t>(tuples_[users[other]].first) / kVgprsPerBank != bank ? 1 : 0;
      }
    }
    return switches;
  }

  /// Where to look, best first.
  [[nodiscard]] std::vector<RegRange> areasFor(uint32_t tuple, Strategy strategy) const {
    std::vector<RegRange> areas;
    for (const RegFile file : {RegFile::Agpr, RegFile::Vgpr, RegFile::Sgpr})
      for (int begin = 0; allows(tuple, file) && begin < budget_.of(file); begin += kVgprsPerBank)
        areas.push_back({static_cast<Reg>(startOf(file) + begin),
                         static_cast<uint16_t>(std::min<int>(budget_.of(file) - begin, kVgprsPerBank))});
    const std::array<int, kBanks> switches = switchesOf(tuple);
    const RegRange home{static_cast<Reg>(tuples_[tuple].home), 1};
    std::ranges::stable_sort(areas, {}, [&](RegRange area) {
      return std::pair(area.file() == RegFile::Vgpr ? switches.at(area.first / kVgprsPerBank) : 0,
                       !(strategy.keepsHomes && area.contains(home)));
    });
    return areas;
  }

  bool placeIn(uint32_t index, RegRange area, const std::vector<ProgramPoints>& points, bool triesHome) {
    const Tuple& tuple = body_.tuples[index];
    if (triesHome && area.contains({static_cast<Reg>(tuples_[index].home), 1}) && fitsAtHome(index, points))
      return put(index, tuples_[index].home);
    // Where registers are short, it takes those that are busiest just before and after it.
    constexpr size_t kNear = 64;
    const std::vector<ProgramPoints> near = packs_ ? pointsOf(index, kNear) : std::vector<ProgramPoints>();
    int best = kUnplaced;
    int snuggest = -1;
    for (int first = area.first; first + tuple.width <= area.end() && (packs_ || best == kUnplaced);
         ++first) {
      if (!suits(tuple, first - startOf(area.file())) || !isFree(first, points)) continue;
      int snugness = 0;
      for (size_t word = 0; word < near.size(); ++word)
        snugness += taken_[static_cast<size_t>(first) + word].countShared(near[word]);
      if (snugness > snuggest) best = first;
      snuggest = std::max(snuggest, snugness);
    }
    return best != kUnplaced && put(index, best);
  }

  bool place(uint32_t tuple, Strategy strategy) {
    const std::vector<RegRange> areas = areasFor(tuple, strategy);
    const bool triesHome = strategy.keepsHomes || body_.tuples[tuple].files.has(RegFile::Sgpr);
    for (size_t rest = strategy.rest;; rest /= 4) {
      const std::vector<ProgramPoints> points = pointsOf(tuple, rest);
      if (std::ranges::any_of(areas, [&](RegRange area) { return placeIn(tuple, area, points, triesHome); }))
        return true;
      if (rest == 0) return false;
    }
  }

  /// Takes the registers, or gives them back if the tuple has them.
  bool put(uint32_t tuple, int first) {
    for (uint32_t unit = virtuals_.firstOf(tuple); unit < virtuals_.firstOf(tuple + 1); ++unit)
      taken_[static_cast<size_t>(first) + unit - virtuals_.firstOf(tuple)].flip(lives_.busy[unit]);
    tuples_[tuple].first = tuples_[tuple].first == kUnplaced ? first : kUnplaced;
    return true;
  }

  void moveToBetterBank(uint32_t tuple, Strategy strategy) {
    const int old = tuples_[tuple].first;
    const std::array<int, kBanks> switches = switchesOf(tuple);
    const int now = switches.at(static_cast<size_t>(old) / kVgprsPerBank);
    if (now == std::ranges::min(switches)) return;
    put(tuple, old);
    const std::vector<ProgramPoints> points = pointsOf(tuple, strategy.rest / 2);
    for (const RegRange area : areasFor(tuple, strategy))
      if (switches.at(area.first / kVgprsPerBank) < now && placeIn(tuple, area, points, false)) return;
    put(tuple, old);
  }

  /// By value: whether the first trip reads it before the loop has computed it.
  [[nodiscard]] std::vector<bool> findArrivals() const {
    std::vector<bool> arrives(body_.values.size());
    forEachRef(body_, [&](ValueRef ref) {
      if (ref.tripsAgo > 0 || body_.isInvariant(ref.value)) arrives[ref.value] = true;
    });
    return arrives;
  }

  Allocation finish(const std::vector<uint32_t>& order, Strategy strategy) {
    for (int sweep = 0; hasBanks_ && sweep < kBankSweeps; ++sweep)
      for (const uint32_t tuple : order)
        if (!body_.tuples[tuple].pinned && !tuples_[tuple].bankUses.empty())
          moveToBetterBank(tuple, strategy);
    Allocation allocation;
    for (const TupleState& state : tuples_) allocation.firsts.push_back(static_cast<Reg>(state.first));
    const std::vector<bool> arrives = findArrivals();
    for (size_t index = 0; index < body_.values.size(); ++index)
      if (const LiftedValue& value = body_.values[index]; arrives[index] && value.entry != kNowhere)
        allocation.entry.push_back({allocation.registerOf(value), value.entry});
    return allocation;
  }

  const LoopBody& body_;
  RegisterCounts budget_;
  bool hasBanks_;
  bool packs_ = false;
  VirtualRegisters virtuals_;
  LiveRanges lives_;
  std::vector<TupleState> tuples_;
  std::array<std::vector<uint32_t>, kBankFields>
      bankUsers_;                     // the tuples that use each field, in the kernel's order
  std::vector<ProgramPoints> taken_;  // by register
};

}  // namespace

std::optional<Allocation> allocate(const LoopBody& body, const LoopLayout& layout, RegisterCounts budget,
                                   Target target) {
  return Allocator(body, layout, budget, target).run();
}

}  // namespace asmopt
