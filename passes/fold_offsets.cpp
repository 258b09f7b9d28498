// An access adds its offset for free. So an addition of a constant can go if, within its block, only
// addresses and other such additions read its result: they take its source instead, and its constant on top
// of their own.
#include <fmt/core.h>

#include "analysis/flow/exec_mask.h"
#include "analysis/flow/lane_stores.h"
#include "analysis/timing/loop_estimate.h"
#include "ir/address_sums.h"
#include "ir/forms/fields.h"
#include "isa/constants.h"
#include "passes/passes.h"
#include "rewrite/loops/loop_site.h"
#include "rewrite/loops/parts.h"
#include "rewrite/repair.h"

namespace asmopt {
namespace {

constexpr uint32_t kFarthestReader = 512;  // items; keeps the pass linear

bool isFixed(const Program& program, const Instruction& item) {
  return item.pinned || item.inlineAsm || loops::isInlineAssembly(program, item) || item.glued ||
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
        isGone_(program_.items.size()),
        execIsWhole_(findWholeExec(program_)),
        laneStores_(findLaneStores(program_.items)) {}

  /// `liveOut` is what is live at the block's end.
  void foldIn(const Block& block, const RegisterSet& liveOut) {
    for (uint32_t at = block.begin; at < block.end; ++at) {
      const std::optional<ConstantSum> sum = constantSumOf(program_.items[at]);
      if (!sum || isFixed(program_, program_.items[at]) ||
          sum->result.first / kVgprsPerBank != sum->base.first / kVgprsPerBank)
        continue;
      const std::vector<uint32_t> readers = readersOf(*sum, at, block, liveOut);
      for (const uint32_t reader : readers) absorb(reader, *sum, program_.items[at]);
      isGone_[at] = !readers.empty();
    }
  }

  [[nodiscard]] bool hasChanged(uint32_t id) const { return changed_.contains(id); }

  /// Returns whether any addition was folded.
  bool dropAdditions() {
    std::vector<Instruction> items;
    for (size_t at = 0; at < isGone_.size(); ++at)
      if (!isGone_[at]) items.push_back(program_.items[at]);
    if (items.size() == isGone_.size()) return false;
    editor_.replaceItems(std::move(items));
    return true;
  }

 private:
  /// A transposing load also takes addresses from lanes in which the addition has not run.
  [[nodiscard]] bool seesIdleLanes(uint32_t position, const ConstantSum& sum) const {
    return program_.items[position].is(Trait::CrossesLanes) &&
           (!execIsWhole_[position] || holdsAnyOf(laneStores_, sum.result) ||
            holdsAnyOf(laneStores_, sum.base));
  }

  /// Empty unless all of them can absorb it.
  [[nodiscard]] std::vector<uint32_t> readersOf(const ConstantSum& sum, uint32_t position, const Block& block,
                                                const RegisterSet& liveOut) const {
    std::vector<uint32_t> readers;
    bool hasBase = true;
    bool hasSameLanes = true;
    for (uint32_t at = position + 1; at < block.end; ++at) {
      const Instruction& item = program_.items[at];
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

  void absorb(uint32_t position, const ConstantSum& sum, const Instruction& addition) {
    const Instruction& item = program_.items[position];
    changed_.insert(item.id);
    bool fits = false;
    if (const std::optional<OffsetAccess> access = offsetAccessOf(item, program_.target.chip)) {
      const auto raise = [&](std::string_view name, int64_t bytes) {
        return editor_.setModifier(position, name,
                                   static_cast<uint32_t>((bytes + sum.constant) / access->range.stride));
      };
      fits = editor_.setRegister(position, access->addressOperand, sum.base) &&
             (access->range.isPair ? raise("offset0", access->first) && raise("offset1", access->second)
                                   : raise("offset", access->first));
    } else if (const std::optional<ConstantSum> next = constantSumOf(item)) {
      fits = editor_.setRegister(position, next->baseOperand, sum.base) &&
             editor_.setConstant(position, next->constantOperand, next->constant + sum.constant);
    }
    if (!fits) throw std::logic_error("an address does not take the constant that was meant for it");
    editor_.setNote(position, fmt::format("adds the {} of line {}", sum.constant,
                                          topLevelLine(program_, addition.statement)));
  }

  Editor& editor_;
  const Program& program_;
  std::vector<bool> isGone_;       // by position
  std::vector<bool> execIsWhole_;  // likewise
  RegisterSet laneStores_;
  std::set<uint32_t> changed_;  // ids
};

/// The blocks of loops that may change, each with what is live at its end.
std::vector<std::pair<Block, RegisterSet>> findBlocks(const Program& program, const ProgramAnalysis& known) {
  std::vector<std::pair<Block, RegisterSet>> blocks;
  std::optional<Liveness> liveness;
  for (const Loop& loop : known.loops) {
    for (const uint32_t block : loop.trip) {
      const auto adds = [](const Instruction& item) { return constantSumOf(item).has_value(); };
      if (known.loopOf[block] != &loop || !known.cfg.blocks[block].reached || known.frozen[block] ||
          std::ranges::none_of(itemsOf(program, known.cfg.blocks[block]), adds) ||
          !loops::faultOfKernel(program, known.cfg, block).empty())
        continue;
      if (!liveness) liveness.emplace(program);
      blocks.emplace_back(known.cfg.blocks[block], liveness->atEndOf(block).all());
    }
  }
  return blocks;
}

bool foldOffsets(Editor& editor, const PassOptions& /*options*/, PassContext& context) {
  const Program& program = editor.program();
  const std::vector<std::pair<Block, RegisterSet>> blocks = findBlocks(program, analyse(program, context));
  if (blocks.empty()) return false;
  const std::vector<LoopEstimate> before = estimateLoops(program, context.timings, false);
  const size_t openGaps = countOpenGaps(program, context.policy);
  const auto tolerated = context.toleratedGaps;
  forgetClosedGaps(program, context);
  Editor::Version old = editor.replaceItems(program.items);
  Folder folder(editor);
  for (const auto& [block, liveOut] : blocks) folder.foldIn(block, liveOut);
  const bool hasFolded = folder.dropAdditions();
  if (hasFolded) {
    std::erase_if(context.toleratedGaps,
                  [&folder](const auto& gap) { return folder.hasChanged(std::get<0>(gap)); });
    insertWaits(editor, context);
    insertNops(editor, context);
  }
  const auto isNoSlower = [](const LoopEstimate& now, const LoopEstimate& then) {
    return now.cycles <= then.cycles && now.slowMemoryCycles <= then.slowMemoryCycles;
  };
  if (hasFolded && countOpenGaps(program, context.policy) <= openGaps &&
      std::ranges::equal(estimateLoops(program, context.timings, false), before, isNoSlower)) {
    forgetClosedGaps(program, context);
    return true;
  }
  editor.restore(std::move(old));
  context.toleratedGaps = tolerated;
  return false;
}

}  // namespace

const Pass kFoldOffsetsPass{
    .name = "fold-offsets",
    .summary = "In loops, move a constant that is added to an address into the offset of its accesses",
    .run = foldOffsets,
    .repeatsPipeline = true,
    .changesOperands = true};

}  // namespace asmopt
