// Joins the chip, the policy and a few facts about the program into the rules that apply. It also sorts
// instructions by the hazard rows that they can be part of, so that most pairs need no look at their
// operands.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <set>
#include <vector>

#include "analysis/hardware/footprint.h"
#include "analysis/hardware/gaps.h"
#include "analysis/hardware/policy.h"
#include "ir/cfg.h"
#include "isa/rules/hazards.h"

namespace asmopt {

/// A set of the hazard rows in force, by index. No chip has more than 128.
enum class RowIndex : uint8_t { Count = 128 };
using RowSet = EnumSet<RowIndex>;

/// The rules in force for one program under one policy. States point to it, so it must outlive them.
class RuleSet {
 public:
  struct Row : HazardRow {
    const Rule* entry;
  };
  /// How long an instruction stays a hazard, by each clock.
  using Reach = EnumArray<Clock, uint8_t>;
  /// The rows that an instruction can be the first or the second of.
  struct Roles {
    RowSet first;
    RowSet second;
    Reach reach{};
  };

  /// What all the code behind calls with known targets can do. It keeps their entry states small, which
  /// would otherwise gather the operations of every caller.
  struct SubroutineSummary {
    std::bitset<reg::kCount> registers;
    RowSet secondOf;
    bool onlyComputes = true;  // it neither starts nor waits for anything that a counter tracks

    [[nodiscard]] bool touches(RegRange range) const {
      for (Reg unit = range.first; unit < range.end(); ++unit)
        if (registers[unit]) return true;
      return false;
    }
  };

  RuleSet(const Program& program, const Cfg& cfg, const Policy& policy);

  [[nodiscard]] Target target() const { return target_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const SubroutineSummary& subroutines() const { return subroutines_; }
  [[nodiscard]] bool usesExpertMode() const { return usesExpertMode_; }
  [[nodiscard]] const Row& row(RowIndex index) const { return rows_[static_cast<size_t>(index)]; }
  /// The rows that can apply to two instructions that share no register.
  [[nodiscard]] RowSet rowsWithoutOverlap() const { return rowsWithoutOverlap_; }
  /// The result lasts until the next call.
  [[nodiscard]] const Roles& rolesOf(const Instruction& instruction, const Footprint& footprint) const {
    const RolesKey key{
        instruction.traits, footprint.readFiles, footprint.writtenFiles,
        instruction.matrixPasses + (instruction.coexecSlots + instruction.coexecSlotsIsa * 256U) * 256U};
    CachedRoles& cached = cache_[key.hash() >> (64 - kCacheBits)];
    if (cached.key != key) cached = {key, findRoles(instruction, footprint)};
    return cached.roles;
  }
  [[nodiscard]] int distance(const Row& row, const Instruction& first, WmmaNopTable table) const;

  /// Whether the kernel or function that holds the block has no wait at all.
  [[nodiscard]] bool isWaitFree(const Block& block) const { return !hasWaits_[block.function]; }
  /// The policy's choice with `auto` resolved.
  [[nodiscard]] MemoryWaits memoryWaits(const Block& block) const;
  [[nodiscard]] bool hasKnownTargets(const Instruction& jumpOrCall) const {
    return std::ranges::binary_search(withKnownTargets_, jumpOrCall.id);
  }
  /// Whether a jump out of the file's code goes to an address that its own block made from the PC.
  [[nodiscard]] bool jumpsToSymbol(const Instruction& jump) const { return tailCalls_.contains(jump.id); }

  /// For a caller that knows that no other items than these, by id, take part in a gap. No other then
  /// starts a hazard.
  void watchOnly(const std::vector<bool>& ids) { watched_ = &ids; }
  [[nodiscard]] bool watches(const Instruction& item) const {
    return watched_ == nullptr || (item.id < watched_->size() && (*watched_)[item.id]);
  }

  /// Whether the chip has the rule.
  [[nodiscard]] bool has(std::string_view rule) const { return ruleNamed(rule).chips.has(target().chip); }
  /// `disputed` says that the part of the rule in question is.
  [[nodiscard]] bool isInForce(const Rule& rule, bool disputed) const;
  /// Adds the gap to `out`, marked by its rule's standing, unless the policy leaves that rule out.
  void report(Gap gap, std::vector<Gap>& out) const;

 private:
  [[nodiscard]] bool isDisputed(const Rule& rule, bool inPart) const;
  void summarize(const Instruction& inSubroutine);
  [[nodiscard]] Roles findRoles(const Instruction& instruction, const Footprint& footprint) const;

  static constexpr int kCacheBits = 9;
  /// All that an instruction's roles depend on.
  struct RolesKey {
    Traits traits;
    RegFiles readFiles;
    RegFiles writtenFiles;
    uint32_t figures = kNone;

    bool operator==(const RolesKey&) const = default;
    [[nodiscard]] uint64_t hash() const {
      return traits.hash() + readFiles.hash() * 3 + writtenFiles.hash() * 771 + mixHash(0, figures);
    }
  };
  struct CachedRoles {
    RolesKey key;
    Roles roles;
  };

  Target target_;
  Policy policy_;
  bool usesExpertMode_ = false;
  std::vector<bool> hasWaits_;
  std::set<uint32_t> tailCalls_;  // ids
  std::vector<uint32_t> withKnownTargets_;
  std::vector<Row> rows_;
  RowSet rowsWithoutOverlap_;
  const std::vector<bool>* watched_ = nullptr;
  SubroutineSummary subroutines_;
  mutable std::vector<CachedRoles> cache_;  // a kernel has few distinct kinds of instruction
};

}  // namespace asmopt
