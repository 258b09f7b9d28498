#include "parsers/addresses/code_references.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "ir/layout.h"
#include "isa/table/opcodes.h"

namespace asmopt {
namespace {

using Kind = CodeReference::Kind;

enum class Step : uint8_t {
  Other,
  Move,
  Absolute,
  Add,
  Subtract,
  AddCarry,
  SubtractBorrow,
  Add64,
  Subtract64
};

Step stepOf(const Instruction& instruction) {
  constexpr std::array<std::pair<std::string_view, Step>, 14> kSteps{{
      {"s_mov_b32", Step::Move},
      {"s_abs_i32", Step::Absolute},
      {"s_add_u32", Step::Add},
      {"s_add_i32", Step::Add},
      {"s_add_co_u32", Step::Add},
      {"s_add_co_i32", Step::Add},
      {"s_sub_u32", Step::Subtract},
      {"s_sub_co_u32", Step::Subtract},
      {"s_addc_u32", Step::AddCarry},
      {"s_add_co_ci_u32", Step::AddCarry},
      {"s_subb_u32", Step::SubtractBorrow},
      {"s_sub_co_ci_u32", Step::SubtractBorrow},
      {"s_add_nc_u64", Step::Add64},
      {"s_sub_nc_u64", Step::Subtract64},
  }};
  if (!instruction.is(Trait::Salu)) return Step::Other;
  const std::string_view mnemonic = mnemonicOf(*instruction.opcode);
  for (const auto& [name, step] : kSteps)
    if (name == mnemonic) return step;
  return Step::Other;
}

bool isSpelledSource(const Operand& operand) {
  return operand.read && operand.role != Role::Hidden && operand.role != Role::Mask;
}

/// What is known on one path from an `s_getpc`.
struct Chain {
  struct Distance {
    uint32_t holder = kNone;
    bool absolute = false;  // s_abs_i32 has made it positive
  };

  uint32_t reference = kNone;  // of the s_getpc
  RegRange pair;
  std::map<Reg, Distance> scratch;  // registers that hold a distance
  uint32_t lowStep = kNone;         // has changed the low half; the high half is still to come
  Distance added;
  bool subtracts = false;
  int forks = 0;
};

class Finder {
 public:
  explicit Finder(Draft& draft) : draft_(draft), items_(draft.program.items) {
    found_.addresses = layOut(*draft.source, items_);
    found_.at.assign(items_.size(), kNone);
    labelPositions_.resize(draft.program.labels.size());
    for (uint32_t i = 0; i < items_.size(); ++i)
      if (items_[i].kind == ItemKind::Label) labelPositions_[items_[i].target] = i;
  }

  CodeReferences run() {
    for (uint32_t i = 0; i < items_.size(); ++i)
      if (items_[i].isAny({Trait::Branch, Trait::Call, Trait::Jump})) findDirect(i);
    for (uint32_t i = 0; i < items_.size(); ++i) {
      const Operand* pair = items_[i].is(Trait::GetPc) ? resultOf(items_[i]) : nullptr;
      if (pair == nullptr) continue;
      record(i, {.kind = Kind::Next, .holder = i, .base = i, .target = i + 1});
      follow({.reference = found_.at[i], .pair = pair->regs}, i + 1);
    }
    findShifts();
    findLooseUses();
    return std::move(found_);
  }

 private:
  void record(uint32_t position, const CodeReference& reference) {
    found_.at[position] = static_cast<uint32_t>(found_.all.size());
    found_.all.push_back(reference);
    explained_.insert(reference.holder);
  }
  [[nodiscard]] uint64_t endOf(uint32_t position) const {
    return found_.addresses[position] + items_[position].sizeBytes;
  }
  [[nodiscard]] const AddressOperand* operandOf(uint32_t position) const {
    return draft_.addressOf(items_[position].statement);
  }
  Value valueOf(const AddressOperand& operand) {
    try {
      return draft_.symbols.finalValue(operand.value);
    } catch (const SyntaxError& error) {
      draft_.fail(operand.statement, error.what());
    }
  }

  /// The position of a label in code, or of the instruction in which `.` was written.
  uint32_t positionOf(uint32_t symbol) {
    if (symbol == kNone) return kNone;
    const Symbol& named = draft_.symbols[symbol];
    if (named.label != kNone) return labelPositions_[named.label];
    return named.state == Symbol::State::Here ? draft_.positionOf(named.statement) : kNone;
  }
  [[nodiscard]] bool isLabel(uint32_t position) const {
    return position < items_.size() && items_[position].kind == ItemKind::Label;
  }

  /// The last item at or before an address, so that no label or empty directive lies between it and the code.
  uint32_t positionAt(uint64_t address) {
    const auto addressOf = [&](uint32_t position) { return found_.addresses[position]; };
    if (byAddress_.empty()) {
      byAddress_.resize(found_.addresses.size());
      std::iota(byAddress_.begin(), byAddress_.end(), 0);
      if (!std::ranges::is_sorted(found_.addresses))
        std::ranges::sort(byAddress_, {}, [&](uint32_t at) { return std::pair(addressOf(at), at); });
    }
    const auto after = std::ranges::upper_bound(byAddress_, address, {}, addressOf);
    return after != byAddress_.begin() ? after[-1] : 0;
  }

  CodeReference numeric(uint32_t holder, uint32_t base, OffsetKind kind, int64_t distance) {
    const AddressOperand& operand = *operandOf(holder);
    CodeReference reference{.holder = holder, .base = base};
    reference.offset = {kind, holder, base, distance, operand.rest, operand.offset, operand.length};
    if (distance < INT32_MIN || distance > INT32_MAX) return reference;
    const uint64_t address = endOf(base) + static_cast<uint64_t>(distance);
    reference.nearest = positionAt(address);
    if (found_.addresses[reference.nearest] != address) return reference;
    reference.target = reference.nearest;
    reference.kind = Kind::Numeric;
    return reference;
  }

  void findDirect(uint32_t position) {
    const Instruction& item = items_[position];
    const AddressOperand* operand = operandOf(position);
    if (operand == nullptr || (!item.is(Trait::Branch) && addressSource(item))) {
      if (item.is(Trait::Branch)) record(position, {.holder = position, .base = position});
      return;
    }
    if (item.is(Trait::Jump)) {
      const bool adds = mnemonicOf(*item.opcode).starts_with("s_add_pc");
      record(position, adds ? relative(position, position, false) : CodeReference{.holder = position});
      return;
    }
    const Value value = valueOf(*operand);
    const uint32_t label =
        value.form == Value::Form::Sum && value.minus == kNone ? positionOf(value.plus) : kNone;
    if (value.isConstant()) {
      const int64_t distance = 4 * int64_t{static_cast<int16_t>(value.number)};
      record(position, numeric(position, position, OffsetKind::BranchDwords, distance));
    } else if (isLabel(label) && value.number == 0) {
      record(position, {.kind = Kind::Named, .holder = position, .base = position, .target = label});
    } else if (label != kNone) {
      const auto distance = static_cast<int64_t>(found_.addresses[label] +
                                                 static_cast<uint64_t>(value.number) - endOf(position));
      CodeReference reference = numeric(position, position, OffsetKind::BranchDwords, distance);
      reference.origin = label;
      record(position, reference);
    } else {
      requireDefined(*operand, value, !item.is(Trait::Call));
      record(position, {.kind = item.is(Trait::Call) ? Kind::External : Kind::Lost, .holder = position});
    }
  }

  void requireDefined(const AddressOperand& operand, const Value& value, bool evenIfExternal) {
    for (const uint32_t symbol : {value.plus, value.minus}) {
      if (symbol == kNone || draft_.symbols[symbol].state != Symbol::State::Undefined) continue;
      const std::string_view name = draft_.symbols[symbol].name;
      const size_t local = name.find('#');
      const bool declared = draft_.declarations.contains(name);
      if (local == std::string_view::npos && !name.starts_with(".L") && (!evenIfExternal || declared))
        continue;
      draft_.fail(operand.statement, "unknown label `" + std::string(name.substr(0, local)) + "`",
                  draft_.source->statements[operand.statement].start + operand.offset);
    }
  }

  /// What the holder's operand points at when it is added to the address after `base`.
  CodeReference relative(uint32_t holder, uint32_t base, bool negated) {
    const AddressOperand& operand = *operandOf(holder);
    const Value value = valueOf(operand);
    if (value.isConstant()) {
      const int64_t number = int64_t{static_cast<int32_t>(value.number)} + operand.rest;
      const bool fits = value.number >= INT32_MIN && value.number <= UINT32_MAX;
      if (!fits) return {.holder = holder, .base = base};
      return numeric(holder, base, negated ? OffsetKind::NegatedBytes : OffsetKind::Bytes,
                     negated ? -number : number);
    }
    requireDefined(operand, value, false);
    CodeReference reference{.holder = holder, .base = base, .gluedUntil = holder};
    const uint32_t label = positionOf(value.plus);
    if (negated || value.absolute || value.form == Value::Form::Other) return reference;

    // A lone label in a literal stands for its distance from that literal.
    const uint32_t from = value.minus == kNone ? holder : positionOf(value.minus);
    if (from == kNone) return reference;
    if (isLabel(from)) {
      reference.anchor = from;
      reference.gluedUntil = kNone;
    }
    const uint64_t origin = found_.addresses[from] + (value.minus == kNone ? 4 : 0);
    const uint64_t correction = static_cast<uint64_t>(value.number) + static_cast<uint64_t>(operand.rest);
    if (label == kNone) {
      reference.kind = Kind::External;
    } else if (isLabel(label) && origin - endOf(base) == correction && (correction == 0 || !isLabel(from))) {
      reference.kind = Kind::Named;
      reference.target = label;
    }
    return reference;
  }

  /// Where the instruction takes what it adds to `half` from.
  std::optional<Chain::Distance> addend(const Chain& chain, uint32_t position, RegRange half) const {
    const Instruction& item = items_[position];
    std::optional<Chain::Distance> distance;
    if (operandOf(position) != nullptr) distance = {.holder = position};
    bool readsHalf = false;
    for (const Operand& operand : item.operands()) {
      if (!isSpelledSource(operand)) continue;
      if (operand.regs == half && !std::exchange(readsHalf, true)) continue;
      const auto known = chain.scratch.find(operand.regs.first);
      if (known == chain.scratch.end() || operand.regs.count != 1) return std::nullopt;
      distance = known->second;
    }
    return readsHalf ? distance : std::nullopt;
  }

  void complete(const Chain& chain, uint32_t position) {
    if (found_.at[position] != kNone) return;
    const uint32_t base = found_.all[chain.reference].base;
    CodeReference reference = relative(chain.added.holder, base, chain.subtracts && !chain.added.absolute);
    if (chain.added.absolute && !chain.subtracts) reference.kind = Kind::Lost;
    if (position != chain.lowStep) {
      // The high half takes only the carry, or the sign of a distance that points back.
      const Value high = operandOf(position)->value;
      const bool back = reference.offset.kind == OffsetKind::Bytes && reference.offset.distance < 0;
      if (!high.isConstant()) {
        explained_.insert(position);
        if (reference.anchor == kNone) reference.gluedUntil = position;
      } else if (high.number != 0 &&
                 (static_cast<int32_t>(high.number) != -1 || (reference.kind == Kind::Numeric && !back))) {
        reference.kind = Kind::Lost;
      }
    }
    record(position, reference);
    found_.steps[chain.lowStep] = found_.steps[position] = chain.reference;
  }

  /// Returns whether the chain goes on after an instruction that writes the pair.
  bool applyStep(Chain& chain, uint32_t position) {
    const Step step = stepOf(items_[position]);
    const Operand* result = resultOf(items_[position]);
    if (step == Step::Other || result == nullptr) return false;
    const std::optional<Chain::Distance> distance = addend(chain, position, result->regs);
    if (!distance) return false;
    if (chain.lowStep != kNone) {
      const bool matches = step == (chain.subtracts ? Step::SubtractBorrow : Step::AddCarry);
      if (matches && result->regs.first == chain.pair.first + 1 && distance->holder == position)
        complete(chain, position);
      return false;
    }
    const bool whole = step == Step::Add64 || step == Step::Subtract64;
    if (result->regs.first != chain.pair.first || !(whole || step == Step::Add || step == Step::Subtract))
      return false;
    chain.lowStep = position;
    chain.added = *distance;
    chain.subtracts = step == Step::Subtract || step == Step::Subtract64;
    if (whole) complete(chain, position);
    return !whole;
  }

  void trackScratch(Chain& chain, uint32_t position) const {
    const Instruction& item = items_[position];
    const Step step = stepOf(item);
    const Operand* result = step == Step::Other ? nullptr : resultOf(item);
    std::optional<Chain::Distance> distance;
    const auto source = std::ranges::find_if(item.operands(), isSpelledSource);
    if (source == item.operands().end()) {
      if ((step == Step::Add || step == Step::Move) && operandOf(position) != nullptr)
        distance = {.holder = position};
    } else if (step == Step::Absolute && chain.scratch.contains(source->regs.first)) {
      distance = {chain.scratch.at(source->regs.first).holder, true};
    }
    std::erase_if(chain.scratch, [&](const auto& entry) { return item.writes({entry.first, 1}); });
    if (distance && result != nullptr) chain.scratch[result->regs.first] = *distance;
  }

  void follow(Chain chain, uint32_t position) {
    for (; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (item.kind == ItemKind::Opaque) return;
      if (item.writes(chain.pair)) {
        if (!applyStep(chain, position)) return;
        continue;
      }
      if (chain.lowStep != kNone && item.writes({reg::kScc, 1})) return;
      if (item.endsBlock() && !item.is(Trait::Conditional)) return;
      if (item.is(Trait::Conditional) && !chain.scratch.empty() && chain.forks++ == 0) {
        // Tensile tests the sign of the distance, and then adds or subtracts it.
        const uint32_t taken = found_.all[found_.at[position]].target;
        if (taken != kNone && taken > position) follow(chain, taken);
      }
      if (item.isInstruction()) trackScratch(chain, position);
    }
  }

  /// The constant of `s_add_u32 to, from, constant` and the like, if the registers are those.
  [[nodiscard]] std::optional<int64_t> constantStep(uint32_t position, Reg from, Reg to) const {
    const Instruction& item = items_[position];
    const AddressOperand* operand = item.reads({from, 1}) ? operandOf(position) : nullptr;
    if (operand == nullptr || !operand->value.isConstant() || !item.writes({to, 1})) return std::nullopt;
    return static_cast<uint32_t>(operand->value.number);
  }

  void findShift(uint32_t low, Reg from, const std::vector<uint32_t>& references) {
    const Step step = stepOf(items_[low]);
    if ((step != Step::Add && step != Step::Subtract) || found_.steps.contains(low)) return;
    const Operand* result = resultOf(items_[low]);
    const std::optional<int64_t> bytes =
        result != nullptr ? constantStep(low, from, result->regs.first) : std::nullopt;
    if (!bytes || (result->regs.first - reg::kSgpr0) % 2 != 0) return;
    const RegRange to{result->regs.first, 2};
    uint32_t high = low + 1;
    while (high < items_.size() && items_[high].isInstruction() && !items_[high].endsBlock() &&
           !items_[high].writes({reg::kScc, 1}) && !items_[high].writes({from, 2}) &&
           !items_[high].writes(to))
      ++high;
    if (high == items_.size() ||
        stepOf(items_[high]) != (step == Step::Add ? Step::AddCarry : Step::SubtractBorrow) ||
        constantStep(high, from + 1, to.first + 1) != 0 || found_.all.size() > items_.size())
      return;

    found_.shifts[low] = {.source = from};
    AddressShift& shift = found_.shifts[high] = {.source = from, .completes = true};
    for (const uint32_t index : references) {
      const uint64_t address = found_.addresses[found_.all[index].target] +
                               static_cast<uint64_t>(step == Step::Add ? *bytes : -*bytes);
      const uint32_t target = positionAt(address);
      shift.results[index] = static_cast<uint32_t>(found_.all.size());
      found_.all.push_back(
          {Kind::Shifted, low, found_.all[index].base, found_.addresses[target] == address ? target : kNone});
    }
  }

  /// MIOpen's Winograd kernels save the program counter in many places, and return to a fixed distance after
  /// it.
  void findShifts() {
    std::map<Reg, std::vector<uint32_t>> saved;
    for (uint32_t index = 0; index < found_.all.size(); ++index) {
      const CodeReference& reference = found_.all[index];
      const bool numeric = reference.kind == Kind::Next || reference.kind == Kind::Numeric;
      if (numeric && items_[reference.base].is(Trait::GetPc))
        saved[resultOf(items_[reference.base])->regs.first].push_back(index);
    }
    for (uint32_t position = 0; position < items_.size() && !saved.empty(); ++position) {
      if (!items_[position].is(Trait::Salu)) continue;
      for (const auto& [pair, references] : saved)
        if (items_[position].reads({pair, 1})) findShift(position, pair, references);
    }
  }

  void findLooseUses() {
    for (const AddressOperand& operand : draft_.addresses) {
      if (operand.value.isConstant()) continue;
      const uint32_t position = draft_.positionOf(operand.statement);
      if (explained_.contains(position)) continue;
      const Value value = valueOf(operand);
      requireDefined(operand, value, false);
      // A symbol that is set further down counts with its value.
      uint64_t& signature = draft_.program.items[position].signature;
      if (value.isConstant()) signature = mixHash(signature, static_cast<uint64_t>(value.number));
      const uint32_t label = positionOf(value.plus);
      if (label != kNone || (value.form == Value::Form::Relocated && !value.absolute))
        found_.looseUses.emplace_back(position, isLabel(label) ? label : kNone);
    }
  }

  Draft& draft_;
  const std::vector<Instruction>& items_;
  CodeReferences found_;
  std::vector<uint32_t> labelPositions_;
  std::vector<uint32_t> byAddress_;
  std::set<uint32_t> explained_;  // instructions whose operand is part of a reference
};

}  // namespace

CodeReferences findCodeReferences(Draft& draft) { return Finder(draft).run(); }

std::optional<Reg> addressSource(const Instruction& instruction) {
  for (const Operand& operand : instruction.operands())
    if (isSpelledSource(operand) && operand.regs.count == 2 && !operand.regs.isVector())
      return operand.regs.first;
  return std::nullopt;
}

const Operand* resultOf(const Instruction& instruction) {
  for (const Operand& operand : instruction.operands())
    if (operand.written && operand.role != Role::Hidden) return &operand;
  return nullptr;
}

}  // namespace asmopt
