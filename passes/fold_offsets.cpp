// An access adds its offset for free. So an addition of a constant can go if, within its block, only
// addresses and other such additions read its result: they take its source instead, and its constant on top
// of their own.
#include <fmt/core.h>

#include "analysis/flow/exec_mask.h"
#include "analysis/flow/lane_stores.h"
#include "emit/transaction.h"
#include "ir/address_sums.h"
#include "ir/forms/fields.h"
#include "isa/constants.h"
#include "lift/loop_site.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr uint32_t kFarthestReader = 512;  // items; keeps the pass linear

bool isFixed(const Program& program, const Instruction& item) {
  return item.pinned || item.inlineAsm || isInlineAssembly(program, item) || item.glued ||
         item.banksInDoubt || program.allowedRules.contains(item.id);
}

bool holds(const OffsetRange& range, int64_t bytes) {
  return bytes % range.stride == 0 && bytes / range.stride >= range.least &&
         bytes / range.stride <= range.most;
}

/// Whether the item, which reads the sum, can make it itself.
bool canAbsorb(const Instruction& item, const ConstantSum& sum, Chip chip) {
  const auto readsSum = [&sum](const Operand& operand) {
    return operand.read && operand.regs.overlaps(sum.result);
  };
  if (std::ranges::count_if(item.operands(), readsSum) != 1) return false;
  if (const std::optional<OffsetAccess> access = offsetAccessOf(item, chip))
    return access->address == sum.result && holds(access->range, access->first + sum.constant) &&
           (!access->range.isPair || holds(access->range, access->second + sum.constant));
  const std::optional<ConstantSum> next = constantSumOf(item);
  if (!next || next->base != sum.result) return false;
  // Every encoding takes an inline constant, and the short one any literal.
  const int64_t total = next->constant + sum.constant;
  return isInlineInteger(total) ||
         (item.fields->form->encoding == Encoding::E32 && total >= 0 && total <= INT32_MAX);
}

class Folder {
 public:
  explicit Folder(Editor& editor)
      : editor_(editor),
        program_(editor.program()),
        execIsWhole_(wholeExecOf(program_)),
        laneStores_(findLaneStores(program_.items)) {}

  /// `liveOut` is what is live at the block's end. Nothing if no addition can be folded.
  std::optional<Replacement> foldIn(const Block& block, const RegisterSet& liveOut) {
    begin_ = block.begin;
    items_.assign(program_.items.begin() + block.begin, program_.items.begin() + block.end);
    Replacement folded{block.begin, block.end};
    for (uint32_t at = 0; at < items_.size(); ++at) {
      const std::optional<ConstantSum> sum = constantSumOf(items_[at]);
      const bool mayFold = sum && !isFixed(program_, items_[at]) &&
                           sum->result.first / kVgprsPerBank == sum->base.first / kVgprsPerBank;
      const std::vector<uint32_t> readers = mayFold ? readersOf(*sum, at, liveOut) : std::vector<uint32_t>();
      for (const uint32_t reader : readers) absorb(items_[reader], *sum, items_[at]);
      if (readers.empty()) folded.items.push_back(items_[at]);
    }
    return folded.items.size() < items_.size() ? std::optional(std::move(folded)) : std::nullopt;
  }

 private:
  /// A transposing load also takes addresses from lanes in which the addition has not run.
  [[nodiscard]] bool seesIdleLanes(uint32_t position, const ConstantSum& sum) const {
    return items_[position].is(Trait::CrossesLanes) &&
           (!execIsWhole_[begin_ + position] || holdsAnyOf(laneStores_, sum.result) ||
            holdsAnyOf(laneStores_, sum.base));
  }

  /// Empty unless all of them can absorb it.
  [[nodiscard]] std::vector<uint32_t> readersOf(const ConstantSum& sum, uint32_t position,
                                                const RegisterSet& liveOut) const {
    std::vector<uint32_t> readers;
    bool hasBase = true;
    bool hasSameLanes = true;
    for (uint32_t at = position + 1; at < items_.size(); ++at) {
      const Instruction& item = items_[at];
      if (at > position + kFarthestReader) return {};
      if (item.reads(sum.result)) {
        if (!hasBase || !hasSameLanes || isFixed(program_, item) || seesIdleLanes(at, sum) ||
            !canAbsorb(item, sum, program_.target.chip))
          return {};
        readers.push_back(at);
      }
      const auto replaces = [&sum](const Operand& operand) {
        return operand.written && operand.regs.contains(sum.result);
      };
      if (item.writes(sum.result))
        return hasSameLanes && std::ranges::any_of(item.operands(), replaces) ? readers
                                                                              : std::vector<uint32_t>();
      hasBase = hasBase && !item.writes(sum.base) && item.kind != ItemKind::Boundary;
      hasSameLanes = hasSameLanes && !item.writes(kExec);
    }
    return liveOut[sum.result.first] || liveOut[sum.result.end() - 1] ? std::vector<uint32_t>() : readers;
  }

  void absorb(Instruction& item, const ConstantSum& sum, const Instruction& addition) {
    bool fits = false;
    if (const std::optional<OffsetAccess> access = offsetAccessOf(item, program_.target.chip)) {
      const auto raise = [&](std::string_view name, int64_t bytes) {
        return editor_.setModifier(item, name,
                                   static_cast<uint32_t>((bytes + sum.constant) / access->range.stride));
      };
      fits = editor_.setRegister(item, access->addressOperand, sum.base) &&
             (access->range.isPair ? raise("offset0", access->first) && raise("offset1", access->second)
                                   : raise("offset", access->first));
    } else if (const std::optional<ConstantSum> next = constantSumOf(item)) {
      fits = editor_.setRegister(item, next->baseOperand, sum.base) &&
             editor_.setConstant(item, next->constantOperand, next->constant + sum.constant);
    }
    if (!fits) throw std::logic_error("an address does not take the constant that was meant for it");
    item.note = editor_.addNote(
        fmt::format("adds the {} of line {}", sum.constant, topLevelLine(program_, addition.statement)));
  }

  Editor& editor_;
  const Program& program_;
  const std::vector<bool>& execIsWhole_;
  RegisterSet laneStores_;
  uint32_t begin_ = 0;
  std::vector<Instruction> items_;  // of the block
};

bool foldOffsets(const PassRun& run) {
  const Program& program = run.kernel.program;
  const KernelAnalysis& known = analysisOf(run.kernel);
  std::optional<Folder> folder;
  std::optional<Liveness> liveness;
  std::map<uint32_t, bool> mayChange;  // by a kernel's first block
  std::vector<Replacement> replacements;
  for (uint32_t index = 0; index < known.cfg.blocks.size(); ++index) {
    const Block& block = known.cfg.blocks[index];
    const Loop* loop = known.loopOf[index];
    const auto adds = [](const Instruction& item) { return constantSumOf(item).has_value(); };
    if (loop == nullptr || !std::ranges::binary_search(loop->trip, index) || !block.reached ||
        known.frozen[index] || std::ranges::none_of(itemsOf(program, block), adds))
      continue;
    if (!mayChange.contains(block.function))
      mayChange[block.function] = faultOfKernel(program, known.cfg, index).empty();
    if (!mayChange[block.function]) continue;
    if (!folder || !liveness) folder.emplace(run.kernel.editor), liveness.emplace(program);
    if (std::optional<Replacement> folded = folder->foldIn(block, liveness->atEndOf(index).all()))
      replacements.push_back(std::move(*folded));
  }
  return !commit(run.kernel, std::move(replacements), Changes::Operands).empty();
}

}  // namespace

const Pass kFoldOffsetsPass{
    .name = "fold-offsets",
    .summary = "In loops, move a constant that is added to an address into the offset of its accesses",
    .run = foldOffsets,
    .repeatsPipeline = true,
    .changesOperands = true};

}  // namespace asmopt
