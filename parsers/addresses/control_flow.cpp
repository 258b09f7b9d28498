#include "parsers/addresses/control_flow.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "ir/layout.h"
#include "isa/encoding/word_formats.h"
#include "isa/table/opcodes.h"
#include "parsers/addresses/code_references.h"
#include "parsers/addresses/entry_points.h"
#include "parsers/addresses/jump_flow.h"
#include "parsers/language/line_scanner.h"

namespace asmopt {
namespace {

using Kind = CodeReference::Kind;

/// A distance this small is, or could become, an inline constant, which would change its instruction's size.
constexpr int64_t kShortDistanceBytes = 256;
/// A branch this close to its reach has no room for repairs in its span.
constexpr int64_t kLongestFreeBranchBytes = 4 * 32767 - 128;

class Resolver {
 public:
  explicit Resolver(Draft& draft) : draft_(draft), program_(draft.program), items_(program_.items) {}

  void run() {
    markEntries();
    references_ = findCodeReferences(draft_);
    pinDepth_.assign(items_.size() + 1, 0);
    const EntryPoints entries = findEntryPoints(draft_, references_.addresses);
    for (const auto& [first, last] : entries.fixedSpans) pin(first, last);
    for (const auto& [from, to] : draft_.measuredSpans) pin(draft_.positionOf(from), draft_.positionOf(to));
    // The code before an `.org` must not outgrow it, nor leave a hole that is filled with zeros.
    if (draft_.lastOrg != kNone) pin(0, draft_.positionOf(draft_.lastOrg));
    flow_ = followJumps(draft_, references_, entries.afterPreload);

    for (const CodeReference& reference : references_.all)
      if (flow_.isCode[reference.holder]) applyReference(reference);
    for (const auto& [position, set] : flow_.sources) applySource(position, set);
    freezeAroundUnknownAddresses();
    applyLooseUses();
    applyOpaqueItems();
    finishFunctions();
    for (int depth = 0; Instruction& item : items_) {
      depth += pinDepth_[static_cast<size_t>(&item - items_.data())];
      item.pinned |= depth > 0;
    }
    glueScales();
    number();
  }

 private:
  struct Function {
    uint32_t begin = 0;
    uint32_t label = kNone;
    bool isKernel = false;  // by its descriptor
    bool returns = false;
    bool called = false;
    bool frozen = false;           // its code depends on addresses in ways that are not understood
    bool leaksLabel = false;       // the address of a label in it goes where it is not followed
    uint32_t lostJump = kNone;     // a jump that cannot be followed
    uint32_t unknownJump = kNone;  // one that leaves, unless the function is frozen or leaks a label
  };

  Function& functionAt(uint32_t position) {
    return std::ranges::upper_bound(functions_, position, {}, &Function::begin)[-1];
  }
  void pin(uint32_t first, uint32_t last) {
    ++pinDepth_[std::min(first, last)];
    --pinDepth_[std::min<size_t>(std::max(first, last) + 1, items_.size())];
  }
  void lose(uint32_t jump) { functionAt(jump).lostJump = std::min(functionAt(jump).lostJump, jump); }

  void markEntries() {
    functions_.emplace_back();
    bool runsOn = false;
    for (uint32_t position = 0; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (item.isWork()) runsOn = !item.endsBlock() || item.isAny({Trait::Conditional, Trait::Call});
      if (item.is(Trait::Call) && resultOf(item) != nullptr)
        returnRegisters_.insert(resultOf(item)->regs.first);
      if (item.kind != ItemKind::Label) continue;
      Label& label = program_.labels[item.target];
      const auto found = draft_.declarations.find(label.name);
      const bool isFunction = found != draft_.declarations.end() && found->second.function;
      functions_.back().leaksLabel |= !isFunction && draft_.namesInData.contains(label.name);
      if (found == draft_.declarations.end()) continue;
      const Declaration& declared = found->second;
      if (!declared.kernel && !declared.function && (!declared.global || declared.object || runsOn)) continue;
      label.kind = declared.kernel ? LabelKind::Kernel : LabelKind::Function;
      functions_.push_back({.begin = position, .label = item.target, .isKernel = declared.kernel});
    }
  }

  uint32_t labelOf(const CodeReference& reference) {
    if (reference.kind == Kind::Named) {
      LabelKind& kind = program_.labels[items_[reference.target].target].kind;
      if (kind == LabelKind::Passive) kind = LabelKind::Target;
      return items_[reference.target].target;
    }
    if (reference.kind == Kind::Next) {
      pin(reference.base, reference.base);
      afterGetPc_.insert(reference.target);
    }
    const auto [known, isNew] = madeLabels_.try_emplace(reference.target, program_.labels.size());
    if (isNew) program_.labels.push_back({.kind = LabelKind::Target, .madeUp = true});
    return known->second;
  }

  /// The function with a calling convention that starts where the reference points.
  Function* calleeOf(const CodeReference& reference) {
    if (reference.target >= items_.size()) return nullptr;
    Function& function = functionAt(reference.target);
    const bool atStart = references_.addresses[function.begin] == references_.addresses[reference.target];
    return atStart && function.label != kNone && !function.isKernel ? &function : nullptr;
  }

  void applyReference(const CodeReference& reference) {
    Instruction& holder = items_[reference.holder];
    if (reference.gluedUntil != kNone) {
      for (uint32_t position = reference.base + 1; position <= reference.gluedUntil; ++position) {
        items_[position].glued = true;
        items_[position].pinned |= !items_[position].isWork() || items_[position].is(Trait::Conditional);
        // Only an unbroken chain of its own can move as one.
        if (position != reference.holder && position != reference.gluedUntil)
          pin(reference.base, reference.gluedUntil);
      }
    }
    if (reference.anchor != kNone) {
      pin(reference.base, reference.anchor);
      if (!holder.endsBlock()) labelOf({.kind = Kind::Named, .target = reference.anchor});
    }
    if (reference.kind == Kind::Lost && holder.endsBlock()) lose(reference.holder);
    if (reference.kind != Kind::Named && reference.kind != Kind::Numeric) return;

    const uint32_t label = holder.target = labelOf(reference);
    Function* callee = calleeOf(reference);
    if (callee != nullptr && !holder.is(Trait::Branch)) callee->called = true;
    if (holder.isAny({Trait::Jump, Trait::Call}) && callee == nullptr) listTargets(reference.holder, {label});

    const uint64_t from = references_.addresses[reference.holder];
    const uint64_t to = references_.addresses[reference.target];
    const int64_t distance = sameStretch(from, to) ? std::abs(static_cast<int64_t>(to - from)) : 0;
    const bool shortReach = holder.isAny({Trait::Branch, Trait::Call});
    if (shortReach && distance > kLongestFreeBranchBytes) pin(reference.holder, reference.target);
    if (reference.origin != kNone) pin(reference.origin, reference.target);
    if (reference.kind != Kind::Numeric || reference.origin != kNone) return;
    draft_.source->offsets.push_back(reference.offset);
    if (shortReach) return;
    holder.signature = mixHash(std::hash<std::string_view>()(mnemonicOf(*holder.opcode)),
                               static_cast<uint64_t>(reference.offset.rest));
    const bool isWord = draft_.source->statements[holder.statement].kind == StatementKind::Word;
    if (holder.sizeBytes < 8 || (!isWord && distance <= kShortDistanceBytes))
      pin(reference.base, reference.target);
  }

  void listTargets(uint32_t position, std::vector<uint32_t> labels) {
    std::ranges::sort(labels);
    labels.erase(std::ranges::unique(labels).begin(), labels.end());
    const auto [known, isNew] = targetSets_.try_emplace(labels, program_.targetSets.size());
    if (isNew) program_.targetSets.push_back(std::move(labels));
    computedTargets_[position] = known->second;
  }

  void applySource(uint32_t position, uint32_t setIndex) {
    const Instruction& item = items_[position];
    const AddressSet& set = flow_.sets[setIndex];
    if (item.is(Trait::Prefetch)) {
      if (set.references.size() == 1 && references_.all[set.references[0]].kind == Kind::Next)
        addPrefetch(position, references_.all[set.references[0]].base);
      return;
    }
    std::vector<uint32_t> labels;
    bool leaves = set.unknown || set.returnAddress;
    for (const uint32_t index : set.references) {
      const CodeReference& reference = references_.all[index];
      if (reference.kind == Kind::Shifted) {
        functionAt(reference.base).frozen = true;
        if (reference.target != kNone) pin(reference.base, reference.target);
      }
      if (reference.kind == Kind::Lost || (reference.kind == Kind::Shifted && reference.target == kNone)) {
        lose(position);
      } else if (reference.kind == Kind::External ||
                 (reference.kind != Kind::Next && calleeOf(reference) != nullptr)) {
        leaves = true;
      } else {
        labels.push_back(labelOf(reference));
      }
    }
    Function& function = functionAt(position);
    if (!labels.empty()) {
      if (leaves) lose(position);
      listTargets(position, std::move(labels));
      return;
    }
    const bool endsSubroutine = set.returnAddress && returnRegisters_.contains(*addressSource(item));
    if (endsSubroutine && !set.unknown && function.isKernel) return;
    if (set.unknown) function.unknownJump = std::min(function.unknownJump, position);
    if (!item.is(Trait::Jump)) return;
    // A kernel has nowhere to return to, except from its own subroutines.
    if (set.unknown && function.isKernel && !returnRegisters_.contains(*addressSource(item))) lose(position);
    function.returns |= set.unknown || !endsSubroutine;
  }

  void addPrefetch(uint32_t position, uint32_t base) {
    const AddressOperand* operand = draft_.addressOf(items_[position].statement);
    if (operand == nullptr || !operand->value.isConstant()) return;
    draft_.source->offsets.push_back(
        {OffsetKind::Prefetch, position, base, operand->value.number, 0, operand->offset, operand->length});
  }

  /// An address that is used as data, or that names no instruction, is right only while sizes stay.
  void freezeAroundUnknownAddresses() {
    for (const uint32_t index : flow_.escaped) {
      const CodeReference& reference = references_.all[index];
      if (reference.kind == Kind::Named && calleeOf(reference) == nullptr)
        functionAt(reference.target).leaksLabel = true;
      if (reference.kind != Kind::External && reference.kind != Kind::Named)
        functionAt(reference.base).frozen = true;
    }
    for (const uint32_t position : flow_.returnAddressUses) functionAt(position).frozen = true;
    for (uint32_t position = 0; !flow_.returnAddressUses.empty() && position < items_.size(); ++position)
      if (items_[position].is(Trait::Call)) functionAt(position).frozen = true;
    std::set<uint32_t> hints;
    for (const auto& [position, set] : flow_.sources)
      if (items_[position].is(Trait::Prefetch))
        hints.insert(flow_.sets[set].references.begin(), flow_.sets[set].references.end());
    for (const uint32_t index : flow_.escaped) hints.erase(index);
    for (uint32_t index = 0; index < references_.all.size(); ++index) {
      const CodeReference& reference = references_.all[index];
      if (reference.kind != Kind::Lost || !flow_.isCode[reference.holder] || hints.contains(index)) continue;
      functionAt(reference.holder).frozen = true;
      if (reference.nearest != kNone) pin(reference.holder, reference.nearest);
    }
  }

  void applyLooseUses() {
    std::set<const Function*> withGetPc;
    for (const CodeReference& reference : references_.all)
      if (reference.kind == Kind::Next) withGetPc.insert(&functionAt(reference.base));
    for (const auto& [position, label] : references_.looseUses) {
      if (items_[position].is(Trait::Prefetch)) continue;
      if (const CodeReference named{.kind = Kind::Named, .target = label}; label != kNone) {
        labelOf(named);
        functionAt(label).leaksLabel |= calleeOf(named) == nullptr;
      }
      pin(position, position);
      functionAt(position).frozen |= withGetPc.contains(&functionAt(position));
    }
  }

  /// Whether code that is not understood may branch, or read the program counter.
  [[nodiscard]] bool mayUseAddresses(const Instruction& item) const {
    const Statement& statement = draft_.source->statements[item.statement];
    if (statement.kind == StatementKind::Instruction) {
      std::string_view code = statement.code();
      const std::string name = lex::lowerCase(lex::takeName(code));
      return name.starts_with("s_") && (name.find("branch") != std::string::npos ||
                                        name.find("pc") != std::string::npos || name.starts_with("s_call"));
    }
    if (statement.kind != StatementKind::Word) return draft_.dataThatMayBranch.contains(item.statement);
    return item.signature == 0 ||
           mayUseProgramCounter(draft_.source->wordAt(item.statement), program_.target);
  }

  /// Whether the bytes after an opaque item may belong to the same instruction.
  [[nodiscard]] bool mayBeUnfinished(const Instruction& item, const Instruction& next) const {
    const StatementKind kind = draft_.source->statements[item.statement].kind;
    if (kind != StatementKind::Word || item.signature == 0)
      return kind != StatementKind::Instruction && !next.isInstruction();
    const std::u32string first(1, draft_.source->wordAt(item.statement));
    return 4 * wordsInInstruction(first, program_.target) > item.sizeBytes;
  }

  void applyOpaqueItems() {
    for (uint32_t position = 0; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (!flow_.isCode[position]) continue;
      if (item.is(Trait::Prefetch) && item.is(Trait::Smem) && !addressSource(item))
        addPrefetch(position, position);
      if (item.kind == ItemKind::Opaque && mayUseAddresses(item)) lose(position);
      if (item.kind == ItemKind::Opaque && position + 1 < items_.size() &&
          mayBeUnfinished(item, items_[position + 1]))
        items_[position + 1].pinned = true;
      if (item.is(Trait::Jump) && references_.at[position] == kNone && !addressSource(item)) lose(position);
      // These keep their targets on a stack of their own.
      if (item.is(Trait::Jump) && mnemonicOf(*item.opcode).starts_with("s_cbranch_")) lose(position);
    }
  }

  void finishFunctions() {
    for (size_t index = 0; index < functions_.size(); ++index) {
      const Function& function = functions_[index];
      const auto end =
          static_cast<uint32_t>(index + 1 < functions_.size() ? functions_[index + 1].begin : items_.size());
      if (function.label != kNone && !function.returns && !function.called)
        program_.labels[function.label].kind = LabelKind::Kernel;
      const uint32_t lost =
          std::min(function.lostJump, function.frozen || function.leaksLabel ? function.unknownJump : kNone);
      if (function.frozen || lost != kNone) pin(function.begin, end - 1);

      uint32_t instructions = 0;
      bool extendsRun = false;
      for (uint32_t position = function.begin; position < end; ++position) {
        Instruction& item = items_[position];
        if (item.kind == ItemKind::Label || item.kind == ItemKind::Boundary) continue;
        if (!flow_.isCode[position] && lost == kNone) {
          const uint8_t size = item.sizeBytes;
          item = makeItem(ItemKind::Boundary, item.statement);
          item.sizeBytes = size;
        } else if (item.kind == ItemKind::Opaque) {
          listOpaque(item, extendsRun);
        } else {
          ++instructions;
        }
        extendsRun = item.kind == ItemKind::Opaque;
      }
      if (lost != kNone && instructions != 0) {
        program_.skipped.push_back({items_[lost].statement, instructions,
                                    "this jump cannot be followed, so its function is left as it is"});
      }
    }
    std::ranges::sort(program_.skipped, {},
                      [](const SkippedCode& code) { return std::tie(code.statement, code.reason); });
  }

  void listOpaque(const Instruction& item, bool extendsRun) {
    const std::string& reason = draft_.opaqueReasons[item.statement];
    if (!extendsRun || program_.skipped.back().reason != reason)
      program_.skipped.push_back({item.statement, 0, reason});
    ++program_.skipped.back().instructions;
  }

  void glueScales() {
    for (size_t position = 0; position < items_.size(); ++position) {
      if (!items_[position].is(Trait::ScaleLoad)) continue;
      size_t next = position + 1;
      while (next < items_.size() && items_[next].kind == ItemKind::Boundary) ++next;
      if (next == items_.size() || !items_[next].is(Trait::Matrix)) continue;
      items_[next].glued = true;
      for (size_t at = position; next > position + 1 && at <= next; ++at) items_[at].pinned = true;
    }
  }

  /// If all fillers between two labels went, an offset to one of them would name the other too.
  void keepLabelsApart() {
    for (const auto& [position, label] : madeLabels_) {
      uint32_t next = position;
      while (next < items_.size() && (next == position || !madeLabels_.contains(next)) &&
             items_[next].isFiller())
        ++next;
      const bool endsAtLabel = next == items_.size() || madeLabels_.contains(next) || !items_[next].isWork();
      if (next > position && endsAtLabel) items_[next - 1].pinned = true;
    }
  }

  /// Adds the labels that offsets need, and changes positions into ids.
  void number() {
    keepLabelsApart();
    std::vector<uint32_t> before;
    std::vector<Instruction> labels;
    for (const auto& [position, label] : madeLabels_) {
      program_.labels[label].name = "<offset " + std::to_string(labels.size() + 1) + ">";
      const bool atEnd = position == items_.size();
      const auto statement =
          atEnd ? static_cast<uint32_t>(draft_.source->statements.size()) : items_[position].statement;
      Instruction& item = labels.emplace_back(makeItem(ItemKind::Label, statement));
      item.target = label;
      item.pinned = afterGetPc_.contains(position) ||
                    (position > 0 && items_[position - 1].pinned && !atEnd && items_[position].pinned);
      before.push_back(position);
    }
    const auto idOf = [&](uint32_t position) {
      return position + static_cast<uint32_t>(std::ranges::upper_bound(before, position) - before.begin());
    };
    for (const auto& [position, set] : computedTargets_)
      program_.computedTargets.emplace_hint(program_.computedTargets.end(), idOf(position), set);
    std::vector<CodeOffset>& offsets = draft_.source->offsets;
    std::ranges::sort(offsets, {},
                      [](const CodeOffset& offset) { return std::pair(offset.holder, offset.kind); });
    offsets.erase(std::ranges::unique(offsets, {}, &CodeOffset::holder).begin(), offsets.end());
    for (CodeOffset& offset : offsets) {
      offset.holder = idOf(offset.holder);
      offset.base = idOf(offset.base);
    }
    size_t unmoved = items_.size();
    items_.resize(items_.size() + labels.size());
    for (size_t left = labels.size(); left > 0;) {
      const size_t slot = unmoved + left - 1;
      items_[slot] = unmoved > before[left - 1] ? items_[--unmoved] : labels[--left];
    }
    draft_.positionsInTextOrder.clear();
    for (Instruction& item : items_) item.id = program_.nextId++;
  }

  Draft& draft_;
  Program& program_;
  std::vector<Instruction>& items_;
  CodeReferences references_;
  JumpFlow flow_;
  std::vector<Function> functions_;
  std::set<Reg> returnRegisters_;
  std::vector<int> pinDepth_;                // how many pinned spans begin at an item, less those that end
  std::map<uint32_t, uint32_t> madeLabels_;  // by the position that each goes before
  std::set<uint32_t> afterGetPc_;
  std::map<std::vector<uint32_t>, uint32_t> targetSets_;
  std::map<uint32_t, uint32_t> computedTargets_;  // by position
};

}  // namespace

void resolveControlFlow(Draft& draft) { Resolver(draft).run(); }

}  // namespace asmopt
