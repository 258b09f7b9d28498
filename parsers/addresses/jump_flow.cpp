#include "parsers/addresses/jump_flow.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "isa/table/opcodes.h"
#include "parsers/language/line_scanner.h"

namespace asmopt {
namespace {

using Kind = CodeReference::Kind;

// A member of a set is an origin and two flags.
constexpr uint32_t kJumpedThrough = 1;  // a later read on some path is then taken for a stale register's
constexpr uint32_t kFromCaller = 2;     // the caller's own state carries it past the call
constexpr uint32_t kFlagBits = 2;
constexpr uint32_t kUnknownOrigin = 0;
constexpr uint32_t kReturnOrigin = 1;
constexpr uint32_t kFirstReference = 2;

/// Sets of members, each stored once. Set 0 is empty.
class SetTable {
 public:
  using Members = std::vector<uint32_t>;

  SetTable() { intern({}); }
  const Members& operator[](uint32_t set) const { return *sets_[set]; }
  uint32_t of(uint32_t origin) { return intern({origin << kFlagBits}); }

  uint32_t join(uint32_t left, uint32_t right) {
    if (left == right || right == 0) return left;
    if (left == 0) return right;
    const auto [known, isNew] = joins_.try_emplace(std::minmax(left, right));
    if (!isNew) return known->second;
    Members both;
    std::ranges::set_union((*this)[left], (*this)[right], std::back_inserter(both));
    // Keeping the lowest members bounds the work; the unknown origin is the lowest, and marks the loss.
    constexpr size_t kLargest = 256;
    if (both.size() > kLargest) {
      if (both.front() != kUnknownOrigin) both.insert(both.begin(), kUnknownOrigin);
      both.resize(kLargest);
    }
    return known->second = intern(std::move(both));
  }

  /// Sets a flag on each member, or with `drop` removes the members that have it.
  uint32_t flagged(uint32_t set, uint32_t flag, bool drop = false) {
    if (set == 0) return 0;
    const auto [known, isNew] = flagged_.try_emplace({set, flag << 1 | (drop ? 1 : 0)});
    if (!isNew) return known->second;
    std::set<uint32_t> members;
    for (const uint32_t member : (*this)[set])
      if (!drop || (member & flag) == 0) members.insert(drop ? member : member | flag);
    return known->second = intern({members.begin(), members.end()});
  }

 private:
  uint32_t intern(Members members) {
    const auto [known, isNew] = ids_.try_emplace(std::move(members), sets_.size());
    if (isNew) sets_.push_back(&known->first);
    return known->second;
  }

  std::map<Members, uint32_t> ids_;
  std::vector<const Members*> sets_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> joins_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> flagged_;
};

/// The aligned scalar pairs that a range touches, as bits.
uint64_t pairsOf(RegRange regs) {
  if (regs.isVector() || regs.end() > reg::kM0 || regs.count == 0) return 0;
  const auto first = static_cast<unsigned>(regs.first - reg::kSgpr0) / 2;
  const auto last = static_cast<unsigned>(regs.end() - 1 - reg::kSgpr0) / 2;
  return ((uint64_t{2} << last) - 1) & ~((uint64_t{1} << first) - 1);
}

uint64_t pairsOf(const Instruction& item, bool Operand::* access) {
  uint64_t pairs = 0;
  for (const Operand& operand : item.operands())
    if (operand.*access) pairs |= pairsOf(operand.regs);
  return pairs;
}

bool copiesPair(const Instruction& item) {
  if (!item.is(Trait::Salu) || item.operandCount < 2 || item.operands()[0].regs.count != 2) return false;
  const std::string_view mnemonic = mnemonicOf(*item.opcode);
  const auto pairs =
      std::ranges::count_if(item.operands(), [](const Operand& o) { return o.regs.count == 2; });
  return (mnemonic == "s_mov_b64" && pairs == 2) || (mnemonic == "s_cselect_b64" && pairs == 3);
}

bool savesRegister(const Instruction& item) {
  return item.opcode != nullptr &&
         lex::isOneOf(mnemonicOf(*item.opcode), {"s_mov_b32", "s_mov_b64", "v_writelane_b32"});
}

bool usesAddress(const Instruction& item) {
  return item.isAny({Trait::Jump, Trait::Call}) || (item.is(Trait::Prefetch) && item.is(Trait::Smem));
}

class Solver {
 public:
  Solver(const Draft& draft, const CodeReferences& references)
      : draft_(draft),
        items_(draft.program.items),
        references_(references),
        unknown_(sets_.of(kUnknownOrigin)) {}

  JumpFlow run(std::span<const uint32_t> entries) {
    if (items_.empty()) return {};
    chooseRegisters();
    splitIntoBlocks(entries);
    states_.assign((blockCount() + width_) * width_, 0);
    reached_.assign(blockCount() + width_, false);
    const bool declared = std::ranges::any_of(items_, [&](const Instruction& item) { return isEntry(item); });
    for (uint32_t block = 0; block < blockCount(); ++block) {
      const auto isRoot = [&](const Instruction& item) { return isEntry(item) || isMnemonic(item); };
      if (std::ranges::any_of(itemsOf(block), isRoot) || (block == 0 && !declared)) flow(block, State{});
    }
    for (const uint32_t entry : entries) flow(blockAt(entry), State{});
    solve();
    reviveDeadCode();
    return collect();
  }

 private:
  using State = std::array<uint32_t, 64>;  // a set for each followed pair

  [[nodiscard]] size_t blockCount() const { return begins_.size() - 1; }
  [[nodiscard]] std::span<const Instruction> itemsOf(uint32_t block) const {
    return std::span(items_).subspan(begins_[block], begins_[block + 1] - begins_[block]);
  }
  [[nodiscard]] uint32_t blockAt(uint32_t position) const {
    return static_cast<uint32_t>(std::ranges::upper_bound(begins_, position) - begins_.begin() - 1);
  }
  [[nodiscard]] bool isEntry(const Instruction& item) const {
    return item.kind == ItemKind::Label && draft_.program.labels[item.target].kind != LabelKind::Passive;
  }
  [[nodiscard]] bool isMnemonic(const Instruction& item) const {
    return draft_.source->statements[item.statement].kind == StatementKind::Instruction;
  }
  /// The index in a state of the lowest pair in `pairs`.
  [[nodiscard]] uint32_t slotOf(uint64_t pairs) const {
    return static_cast<uint32_t>(std::popcount(followed_ & ((pairs & (~pairs + 1)) - 1)));
  }
  [[nodiscard]] uint64_t sourcePair(const Instruction& item) const {
    const std::optional<Reg> source = usesAddress(item) ? addressSource(item) : std::nullopt;
    return source ? pairsOf({*source, 2}) & followed_ : 0;
  }

  void chooseRegisters() {
    std::vector<const Instruction*> copies;
    uint64_t jumpedThrough = 0;
    for (const Instruction& item : items_) {
      if (item.isAny({Trait::GetPc, Trait::Call}) && resultOf(item) != nullptr)
        followed_ |= pairsOf(resultOf(item)->regs);
      if (item.isAny({Trait::Jump, Trait::Call})) jumpedThrough |= pairsOf(item, &Operand::read);
      if (copiesPair(item)) copies.push_back(&item);
    }
    for (uint64_t before = 0; std::exchange(before, jumpedThrough) != jumpedThrough;) {
      for (const Instruction* copy : copies)
        if ((pairsOf(*copy, &Operand::written) & jumpedThrough) != 0)
          jumpedThrough |= pairsOf(*copy, &Operand::read);
    }
    followed_ |= jumpedThrough;
    width_ = static_cast<size_t>(std::popcount(followed_));
  }

  void splitIntoBlocks(std::span<const uint32_t> entries) {
    std::vector<bool> begins(items_.size() + 1);
    for (const CodeReference& reference : references_.all)
      if (reference.target != kNone) begins[reference.target] = true;
    for (const uint32_t entry : entries) begins[entry] = true;
    begins[0] = true;
    for (uint32_t position = 0; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (begins[position] || item.kind == ItemKind::Label) {
        begins_.push_back(position);
        firstEvents_.push_back(static_cast<uint32_t>(events_.size()));
      }
      if (item.endsBlock()) begins[position + 1] = true;
      if (followed_ != 0 &&
          ((pairsOf(item, &Operand::read) | pairsOf(item, &Operand::written)) & followed_) != 0)
        events_.push_back(position);
    }
    begins_.push_back(static_cast<uint32_t>(items_.size()));
    firstEvents_.push_back(static_cast<uint32_t>(events_.size()));
  }

  /// Nodes after the blocks gather what subroutines leave behind, one for each return register.
  void flow(size_t node, const State& state) {
    bool changed = !reached_[node];
    reached_[node] = true;
    for (size_t slot = 0; slot < width_; ++slot) {
      uint32_t& set = states_[node * width_ + slot];
      changed |= std::exchange(set, sets_.join(set, state[slot])) != set;
    }
    if (changed) pending_.insert(static_cast<uint32_t>(node));
  }
  void flowTo(const CodeReference& reference, const State& state) {
    if (reference.target < items_.size() && reference.kind != Kind::Lost)
      flow(blockAt(reference.target), state);
  }
  [[nodiscard]] State stateOf(size_t node) const {
    State state;
    std::copy_n(states_.begin() + static_cast<ptrdiff_t>(node * width_), width_, state.begin());
    return state;
  }
  State flagAll(State state, uint32_t flag, bool drop) {
    for (size_t slot = 0; slot < width_; ++slot) state[slot] = sets_.flagged(state[slot], flag, drop);
    return state;
  }

  void escape(uint32_t set, uint32_t position) {
    constexpr uint32_t kLiveReturn = kReturnOrigin << kFlagBits | kFromCaller;
    if (std::ranges::binary_search(sets_[set], kLiveReturn) && !savesRegister(items_[position]))
      returnAddressUses_.insert(position);
    if (!escapedSets_.insert(set).second) return;
    for (const uint32_t member : sets_[set])
      if ((member & kJumpedThrough) == 0 && member >> kFlagBits >= kFirstReference)
        escaped_.insert((member >> kFlagBits) - kFirstReference);
  }

  uint32_t shifted(uint32_t set, const AddressShift& shift) {
    uint32_t result = 0;
    for (const uint32_t member : sets_[set]) {
      const auto found = shift.results.find((member >> kFlagBits) - kFirstReference);
      result = sets_.join(
          result, found == shift.results.end() ? unknown_ : sets_.of(found->second + kFirstReference));
    }
    return result;
  }

  void advance(State& state, uint32_t position) {
    const Instruction& item = items_[position];
    const uint64_t reads = pairsOf(item, &Operand::read) & followed_;
    const uint64_t writes = pairsOf(item, &Operand::written) & followed_;
    const uint32_t reference = references_.at[position];
    uint32_t result = unknown_;
    if (const auto step = references_.steps.find(position); step != references_.steps.end()) {
      const uint32_t held = state[slotOf(writes)];
      const bool fromItsGetPc = std::ranges::all_of(sets_[held], [&](uint32_t member) {
        return member >> kFlagBits == step->second + kFirstReference;
      });
      if (fromItsGetPc) result = reference == kNone ? held : sets_.of(reference + kFirstReference);
      if (!fromItsGetPc) escape(held, position);
    } else if (const auto shift = references_.shifts.find(position); shift != references_.shifts.end()) {
      const uint32_t held = state[slotOf(reads)];
      escape(held, position);
      if (writes == reads) result = held;
      if (shift->second.completes) result = shifted(held, shift->second);
    } else if (item.is(Trait::GetPc)) {
      result = sets_.of(reference + kFirstReference);
    } else if (const uint64_t source = sourcePair(item)) {
      uint32_t& set = state[slotOf(source)];
      sources_[position] = set;
      set = sets_.flagged(set, kJumpedThrough);
    } else if (writes != 0 && copiesPair(item) && reads == pairsOf(item, &Operand::read)) {
      result = reads == 0 ? unknown_ : 0;
      for (uint64_t left = reads; left != 0; left &= left - 1)
        result = sets_.join(result, state[slotOf(left)]);
    } else {
      for (uint64_t left = reads; left != 0; left &= left - 1) escape(state[slotOf(left)], position);
    }
    if (item.is(Trait::Call)) result = sets_.of(kReturnOrigin);
    for (uint64_t left = writes; left != 0; left &= left - 1) state[slotOf(left)] = result;
  }

  void visit(uint32_t block) {
    State state = stateOf(block);
    for (uint32_t event = firstEvents_[block]; event < firstEvents_[block + 1]; ++event)
      advance(state, events_[event]);
    const uint32_t position = begins_[block + 1] - 1;
    const Instruction& last = items_[position];
    const bool goesOn = !last.endsBlock() || last.isAny({Trait::Conditional, Trait::Call});
    if (goesOn && block + 1 < blockCount()) flow(block + 1, state);
    if (!last.endsBlock()) return;

    if (last.is(Trait::Call)) {
      const uint64_t link = pairsOf(last, &Operand::written) & followed_;
      if (link != 0 && block + 1 < blockCount() && returnSites_[slotOf(link)].insert(block + 1).second)
        flow(block + 1, stateOf(blockCount() + slotOf(link)));
      state = flagAll(state, kFromCaller, false);
    }
    if (references_.at[position] != kNone) flowTo(references_.all[references_.at[position]], state);
    const auto source = sources_.find(position);
    if (source == sources_.end()) return;
    for (const uint32_t member : sets_[source->second]) {
      const uint32_t origin = member >> kFlagBits;
      if (origin >= kFirstReference) flowTo(references_.all[origin - kFirstReference], state);
      if (origin == kReturnOrigin)
        flow(blockCount() + slotOf(sourcePair(last)), flagAll(state, kFromCaller, true));
    }
  }

  /// Sweeps in text order, which is close to the order of execution.
  void solve() {
    for (uint32_t node = 0; !pending_.empty();) {
      const auto next = pending_.lower_bound(node);
      node = *(next == pending_.end() ? pending_.begin() : next);
      pending_.erase(node);
      if (node < blockCount()) {
        visit(node);
      } else {
        for (const uint32_t site : returnSites_[static_cast<uint32_t>(node - blockCount())])
          flow(site, stateOf(node));
      }
    }
  }

  /// Generators leave dead code behind, whose offsets should stay right. It has no label, all of it decodes,
  /// and it ends in a branch or runs on into live code.
  void reviveDeadCode() {
    for (uint32_t first = 0; first < blockCount(); ++first) {
      uint32_t end = first;
      bool decodes = true;
      for (; end < blockCount() && !reached_[end] && decodes; ++end) {
        decodes = std::ranges::all_of(itemsOf(end), &Instruction::isInstruction);
        if (items_[begins_[end + 1] - 1].endsBlock()) {
          ++end;
          break;
        }
      }
      if (end == first) continue;
      const bool ends = items_[begins_[end] - 1].endsBlock();
      if (decodes && (ends || (end < blockCount() && !isEntry(items_[begins_[end]])))) {
        flow(first, State{});
        solve();
      }
      first = end - 1;
      while (!decodes && first + 1 < blockCount() && !reached_[first + 1]) ++first;
    }
  }

  JumpFlow collect() {
    JumpFlow result{.escaped = {escaped_.begin(), escaped_.end()},
                    .returnAddressUses = {returnAddressUses_.begin(), returnAddressUses_.end()}};
    for (uint32_t block = 0; block < blockCount(); ++block)
      result.isCode.insert(result.isCode.end(), itemsOf(block).size(), reached_[block]);
    std::map<uint32_t, uint32_t> published;
    for (const auto& [position, set] : sources_) {
      const auto [known, isNew] = published.try_emplace(set, result.sets.size());
      result.sources.emplace_hint(result.sources.end(), position, known->second);
      if (!isNew) continue;
      AddressSet& out = result.sets.emplace_back(AddressSet{.unknown = set == 0});
      for (const uint32_t member : sets_[set]) {
        const uint32_t origin = member >> kFlagBits;
        out.unknown |= origin == kUnknownOrigin;
        out.returnAddress |= origin == kReturnOrigin;
        if (origin >= kFirstReference) out.references.push_back(origin - kFirstReference);
      }
      out.references.erase(std::ranges::unique(out.references).begin(), out.references.end());
    }
    return result;
  }

  const Draft& draft_;
  const std::vector<Instruction>& items_;
  const CodeReferences& references_;
  SetTable sets_;
  uint32_t unknown_;
  uint64_t followed_ = 0;
  size_t width_ = 0;

  std::vector<uint32_t> begins_;       // of each block, then the end
  std::vector<uint32_t> events_;       // the items that touch a followed pair
  std::vector<uint32_t> firstEvents_;  // of each block
  std::vector<uint32_t> states_;       // at the start of each node
  std::vector<bool> reached_;
  std::set<uint32_t> pending_;
  std::map<uint32_t, std::set<uint32_t>> returnSites_;  // by slot
  std::map<uint32_t, uint32_t> sources_;
  std::set<uint32_t> escapedSets_;
  std::set<uint32_t> escaped_;
  std::set<uint32_t> returnAddressUses_;
};

}  // namespace

JumpFlow followJumps(const Draft& draft, const CodeReferences& references,
                     std::span<const uint32_t> entries) {
  return Solver(draft, references).run(entries);
}

}  // namespace asmopt
