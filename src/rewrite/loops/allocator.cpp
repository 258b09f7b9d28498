// Groups are placed one by one, the most awkward first, each where its lifetime meets no other. The first
// attempts are choosy: values stay where the input has them, and a register rests for a while between two
// values, which spares waits and nops. Later attempts pack tighter. Where VGPRs come in banks, a group takes
// the bank of the operands around it, so that few switches remain.
#include "rewrite/loops/allocator.h"

#include <array>

namespace asmopt::loops {
namespace {

struct Manner {
  bool keepsHomes;
  size_t rest;  // operations
};
constexpr auto kManners =
    std::to_array<Manner>({{true, 32}, {false, 32}, {true, 8}, {false, 8}, {true, 0}, {false, 0}});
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
  Allocator(const LoopBody& body, const Layout& layout, RegisterCounts budget, Target target)
      : body_(body),
        budget_(budget),
        hasBanks_(target.has(Feature::VgprBanks)),
        slots_(body),
        lives_(body, slots_, layout),
        groups_(body.groups.size()) {
    describeGroups();
    for (const std::vector<uint32_t>* ops : {&layout.hoisted, &layout.kernel})
      for (const uint32_t op : *ops) noteOperands(op, ops == &layout.kernel);
  }

  std::optional<Allocation> run() {
    for (const Manner manner : kManners) {
      std::vector<uint32_t> order = orderFor(manner);
      packs_ = manner.rest == 0;
      for (int retry = 0; retry <= (packs_ && !manner.keepsHomes ? kRetries : 0); ++retry) {
        const auto failed = placeAll(order, manner);
        if (failed == order.end()) return finish(order, manner);
        // What did not fit gets an earlier pick.
        std::rotate(order.begin() + (failed - order.begin()) / 3, failed, failed + 1);
      }
    }
    return std::nullopt;
  }

 private:
  struct GroupState {
    int first = kUnplaced;
    int home = kUnplaced;
    size_t start = SIZE_MAX;  // in the kernel
    size_t length = 0;
    bool isUsed = false;
    std::vector<uint32_t> partners;                   // that must be in the same file
    std::vector<std::pair<size_t, size_t>> bankUses;  // field, and index in its list
  };

  void describeGroups() {
    for (const Value& value : body_.values) {
      if (value.group == kNone) continue;
      GroupState& state = groups_[value.group];
      const Place home = value.entry != kNowhere ? value.entry : value.home;
      if (home < kFirstSpillSlot && (!state.isUsed || value.entry != kNowhere))
        state.home = home - value.offset;
      state.isUsed = true;
      size_t length = 0;
      for (const auto& [begin, end] : lives_.inKernel[slots_.of(value)]) {
        state.start = std::min(state.start, begin);
        length += end - begin;
      }
      state.length = std::max(state.length, length);
    }
  }

  void noteOperands(uint32_t op, bool inKernel) {
    const std::vector<Port>& ports = body_.ports[op];
    const auto groupOf = [&](const Port& port) { return body_.values[port.firstValue()].group; };
    for (size_t at = 0; at < ports.size(); ++at) {
      for (const Port& other : ports)
        if (ports[at].sharesFile && other.sharesFile)
          groups_[groupOf(ports[at])].partners.push_back(groupOf(other));
      const auto field = static_cast<size_t>(body_.op(op).item->operands()[at].bank);
      if (!hasBanks_ || !inKernel || field >= kBankFields) continue;
      groups_[groupOf(ports[at])].bankUses.emplace_back(field, bankUsers_.at(field).size());
      bankUsers_.at(field).push_back(groupOf(ports[at]));
    }
  }

  [[nodiscard]] bool isLasting(uint32_t group) const {
    return 10 * groups_[group].length >= 9 * (lives_.kernelEnd - lives_.kernelBegin);
  }

  [[nodiscard]] std::vector<uint32_t> orderFor(Manner manner) const {
    std::vector<uint32_t> order;
    for (uint32_t group = 0; group < groups_.size(); ++group)
      if (groups_[group].isUsed) order.push_back(group);
    std::ranges::stable_sort(order, {}, [&](uint32_t index) {
      const Group& group = body_.groups[index];
      const bool hasChoice =
          group.files.hasAll({RegFile::Vgpr, RegFile::Agpr}) || (hasBanks_ && group.limit >= kVgprsPerBank);
      const bool goesHome = isLasting(index) && (manner.keepsHomes || group.files.has(RegFile::Sgpr));
      return std::tuple(!group.pinned, !goesHome, hasChoice && !goesHome, !isLasting(index), -group.width,
                        groups_[index].start);
    });
    return order;
  }

  std::vector<uint32_t>::iterator placeAll(std::vector<uint32_t>& order, Manner manner) {
    taken_.assign(reg::kCount, Moments(lives_.count));
    for (GroupState& state : groups_) state.first = kUnplaced;
    // A group whose home is taken must not take that of another.
    for (const uint32_t group : order) {
      const Group& needs = body_.groups[group];
      const bool goesHome = isLasting(group) && (manner.keepsHomes || needs.files.has(RegFile::Sgpr));
      if ((needs.pinned || goesHome) && fitsAtHome(group, momentsOf(group, 0)))
        put(group, groups_[group].home);
    }
    return std::ranges::find_if(order, [&](uint32_t group) {
      return groups_[group].first == kUnplaced && (body_.groups[group].pinned || !place(group, manner));
    });
  }

  [[nodiscard]] std::vector<Moments> momentsOf(uint32_t group, size_t rest) const {
    std::vector<Moments> moments;
    moments.reserve(static_cast<size_t>(body_.groups[group].width));
    for (uint32_t slot = slots_.firstOf(group); slot < slots_.firstOf(group + 1); ++slot)
      moments.push_back(lives_.widened(slot, rest));
    return moments;
  }

  [[nodiscard]] bool isFree(int first, const std::vector<Moments>& moments) const {
    for (size_t word = 0; word < moments.size(); ++word)
      if (taken_[static_cast<size_t>(first) + word].meets(moments[word])) return false;
    return true;
  }

  [[nodiscard]] bool allows(uint32_t index, RegFile file) const {
    return body_.groups[index].files.has(file) &&
           std::ranges::none_of(groups_[index].partners, [&](uint32_t other) {
             return groups_[other].first != kUnplaced ? fileOf(static_cast<Reg>(groups_[other].first)) != file
                                                      : !body_.groups[other].files.has(file);
           });
  }

  [[nodiscard]] bool suits(const Group& group, int number) const {
    const bool straddles = hasBanks_ && number / kVgprsPerBank != (number + group.width - 1) / kVgprsPerBank;
    return (group.starts >> number % kResidues & 1U) != 0 && number <= group.limit && !straddles;
  }

  [[nodiscard]] bool fitsAtHome(uint32_t index, const std::vector<Moments>& moments) const {
    const Group& group = body_.groups[index];
    const int home = groups_[index].home;
    if (home < 0 || home + group.width > reg::kCount || !isFree(home, moments)) return false;
    const RegFile file = fileOf(static_cast<Reg>(home));
    const int number = home - startOf(file);
    // Beyond the budget lies only what the loop never touches.
    const bool isInside =
        number + group.width <= budget_.of(file) || (group.width == 1 && number >= budget_.of(file));
    return group.pinned || (allows(index, file) && suits(group, number) && isInside);
  }

  /// For each bank, the switches that it would cost against the groups that are placed.
  [[nodiscard]] std::array<int, kBanks> switchesOf(uint32_t group) const {
    std::array<int, kBanks> switches{};
    for (const auto& [field, index] : groups_[group].bankUses) {
      const std::vector<uint32_t>& users = bankUsers_.at(field);
      for (const size_t step : {size_t{1}, users.size() - 1}) {
        size_t other = (index + step) % users.size();
        while (users[other] != group && groups_[users[other]].first == kUnplaced)
          other = (other + step) % users.size();
        for (size_t bank = 0; bank < kBanks && users[other] != group; ++bank)
          switches.at(bank) +=
              static_cast<size_t>(groups_[users[other]].first) / kVgprsPerBank != bank ? 1 : 0;
      }
    }
    return switches;
  }

  /// Where to look, best first.
  [[nodiscard]] std::vector<RegRange> areasFor(uint32_t group, Manner manner) const {
    std::vector<RegRange> areas;
    for (const RegFile file : {RegFile::Agpr, RegFile::Vgpr, RegFile::Sgpr})
      for (int begin = 0; allows(group, file) && begin < budget_.of(file); begin += kVgprsPerBank)
        areas.push_back({static_cast<Reg>(startOf(file) + begin),
                         static_cast<uint16_t>(std::min<int>(budget_.of(file) - begin, kVgprsPerBank))});
    const std::array<int, kBanks> switches = switchesOf(group);
    const RegRange home{static_cast<Reg>(groups_[group].home), 1};
    std::ranges::stable_sort(areas, {}, [&](RegRange area) {
      return std::pair(area.file() == RegFile::Vgpr ? switches.at(area.first / kVgprsPerBank) : 0,
                       !(manner.keepsHomes && area.contains(home)));
    });
    return areas;
  }

  bool placeIn(uint32_t index, RegRange area, const std::vector<Moments>& moments, bool triesHome) {
    const Group& group = body_.groups[index];
    if (triesHome && area.contains({static_cast<Reg>(groups_[index].home), 1}) && fitsAtHome(index, moments))
      return put(index, groups_[index].home);
    // Where registers are short, it takes those that are busiest just before and after it.
    constexpr size_t kNear = 64;
    const std::vector<Moments> near = packs_ ? momentsOf(index, kNear) : std::vector<Moments>();
    int best = kUnplaced;
    int snuggest = -1;
    for (int first = area.first; first + group.width <= area.end() && (packs_ || best == kUnplaced);
         ++first) {
      if (!suits(group, first - startOf(area.file())) || !isFree(first, moments)) continue;
      int snugness = 0;
      for (size_t word = 0; word < near.size(); ++word)
        snugness += taken_[static_cast<size_t>(first) + word].countShared(near[word]);
      if (snugness > snuggest) best = first;
      snuggest = std::max(snuggest, snugness);
    }
    return best != kUnplaced && put(index, best);
  }

  bool place(uint32_t group, Manner manner) {
    const std::vector<RegRange> areas = areasFor(group, manner);
    const bool triesHome = manner.keepsHomes || body_.groups[group].files.has(RegFile::Sgpr);
    for (size_t rest = manner.rest;; rest /= 4) {
      const std::vector<Moments> moments = momentsOf(group, rest);
      if (std::ranges::any_of(areas, [&](RegRange area) { return placeIn(group, area, moments, triesHome); }))
        return true;
      if (rest == 0) return false;
    }
  }

  /// Takes the registers, or gives them back if the group has them.
  bool put(uint32_t group, int first) {
    for (uint32_t slot = slots_.firstOf(group); slot < slots_.firstOf(group + 1); ++slot)
      taken_[static_cast<size_t>(first) + slot - slots_.firstOf(group)].flip(lives_.busy[slot]);
    groups_[group].first = groups_[group].first == kUnplaced ? first : kUnplaced;
    return true;
  }

  void moveToBetterBank(uint32_t group, Manner manner) {
    const int old = groups_[group].first;
    const std::array<int, kBanks> switches = switchesOf(group);
    const int now = switches.at(static_cast<size_t>(old) / kVgprsPerBank);
    if (now == std::ranges::min(switches)) return;
    put(group, old);
    const std::vector<Moments> moments = momentsOf(group, manner.rest / 2);
    for (const RegRange area : areasFor(group, manner))
      if (switches.at(area.first / kVgprsPerBank) < now && placeIn(group, area, moments, false)) return;
    put(group, old);
  }

  /// By value: whether the first trip reads it before the loop has computed it.
  [[nodiscard]] std::vector<bool> findArrivals() const {
    std::vector<bool> arrives(body_.values.size());
    forEachRef(body_, [&](Ref ref) {
      if (ref.tripsAgo > 0 || body_.isInvariant(ref.value)) arrives[ref.value] = true;
    });
    return arrives;
  }

  Allocation finish(const std::vector<uint32_t>& order, Manner manner) {
    for (int sweep = 0; hasBanks_ && sweep < kBankSweeps; ++sweep)
      for (const uint32_t group : order)
        if (!body_.groups[group].pinned && !groups_[group].bankUses.empty()) moveToBetterBank(group, manner);
    Allocation allocation;
    for (const GroupState& state : groups_) allocation.firsts.push_back(static_cast<Reg>(state.first));
    const std::vector<bool> arrives = findArrivals();
    for (size_t index = 0; index < body_.values.size(); ++index)
      if (const Value& value = body_.values[index]; arrives[index] && value.entry != kNowhere)
        allocation.entry.push_back({allocation.registerOf(value), value.entry});
    return allocation;
  }

  const LoopBody& body_;
  RegisterCounts budget_;
  bool hasBanks_;
  bool packs_ = false;
  Slots slots_;
  Lifetimes lives_;
  std::vector<GroupState> groups_;
  std::array<std::vector<uint32_t>, kBankFields>
      bankUsers_;               // the groups that use each field, in the kernel's order
  std::vector<Moments> taken_;  // by register
};

}  // namespace

std::optional<Allocation> allocate(const LoopBody& body, const Layout& layout, RegisterCounts budget,
                                   Target target) {
  return Allocator(body, layout, budget, target).run();
}

}  // namespace asmopt::loops
