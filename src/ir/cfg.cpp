#include "ir/cfg.h"

#include <algorithm>
#include <utility>

namespace asmopt {
namespace {

/// Cuts the list into blocks and returns the block of each label.
std::vector<uint32_t> splitIntoBlocks(const Program& program, std::vector<Block>& blocks) {
  std::vector<uint32_t> blockOfLabel(program.labels.size(), kNone);
  bool open = false;
  bool onlyLabels = false;
  for (uint32_t at = 0; at < program.items.size(); ++at) {
    const Instruction& item = program.items[at];
    const bool isLabel = item.kind == ItemKind::Label;
    const LabelKind kind = isLabel ? program.labels[item.target].kind : LabelKind::Passive;
    if (!open || (kind != LabelKind::Passive && !onlyLabels)) {
      const uint32_t function = blocks.empty() ? 0 : blocks.back().function;
      blocks.push_back(
          {.begin = at, .function = function, .entry = at ? EntryKind::None : EntryKind::Kernel});
      onlyLabels = true;
    }
    Block& block = blocks.back();
    const auto index = static_cast<uint32_t>(blocks.size() - 1);
    if (isLabel) blockOfLabel[item.target] = index;
    if (kind == LabelKind::Kernel || kind == LabelKind::Function) {
      block.entry = kind == LabelKind::Kernel ? EntryKind::Kernel : EntryKind::Function;
      block.function = index;
    }
    block.end = at + 1;
    onlyLabels = onlyLabels && isLabel;
    open = !item.endsBlock();
  }
  return blockOfLabel;
}

void linkBlocks(const Program& program, Cfg& cfg) {
  const std::vector<uint32_t>& blockOfLabel = cfg.blockOfLabel;
  const auto addOnce = [](std::vector<uint32_t>& list, uint32_t block) {
    if (block != kNone && std::ranges::find(list, block) == list.end()) list.push_back(block);
  };
  std::vector<uint32_t> subroutinesOfSet(program.targetSets.size(), kNone);
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    Block& block = cfg.blocks[index];
    const Instruction& last = program.items[block.end - 1];
    const auto computed = program.computedTargets.find(last.id);
    const uint32_t set = computed == program.computedTargets.end() ? kNone : computed->second;

    if (last.is(Trait::Branch) && last.target != kNone) addOnce(block.successors, blockOfLabel[last.target]);
    if (last.is(Trait::Jump) && set != kNone)
      for (const uint32_t label : program.targetSets[set]) addOnce(block.successors, blockOfLabel[label]);
    if (last.is(Trait::Call) && set != kNone) {
      if (subroutinesOfSet[set] == kNone) {
        subroutinesOfSet[set] = static_cast<uint32_t>(cfg.subroutines.size());
        Subroutines& callees = cfg.subroutines.emplace_back();
        for (const uint32_t label : program.targetSets[set]) addOnce(callees.entries, blockOfLabel[label]);
      }
      block.callees = subroutinesOfSet[set];
      cfg.subroutines[block.callees].callers.push_back(index);
    }
    block.returns = last.is(Trait::Jump) && set == kNone;

    const bool fallsThrough = !last.endsBlock() || last.isAny({Trait::Conditional, Trait::Call});
    if (fallsThrough && index + 1 < cfg.blocks.size()) addOnce(block.successors, index + 1);
    for (const uint32_t successor : block.successors) cfg.blocks[successor].predecessors.push_back(index);
  }
}

void findSubroutineExits(Cfg& cfg) {
  std::vector<uint32_t> seenBy(cfg.blocks.size(), kNone);
  for (uint32_t index = 0; index < cfg.subroutines.size(); ++index) {
    Subroutines& callees = cfg.subroutines[index];
    std::vector<uint32_t> stack = callees.entries;
    while (!stack.empty()) {
      const uint32_t at = stack.back();
      stack.pop_back();
      if (std::exchange(seenBy[at], index) == index) continue;
      Block& block = cfg.blocks[at];
      block.inSubroutine = true;
      if (block.returns) callees.exits.push_back(at);
      stack.insert(stack.end(), block.successors.begin(), block.successors.end());
    }
  }
}

void markUnreached(Cfg& cfg) {
  std::vector<bool> seen(cfg.blocks.size());
  const auto visit = [&](uint32_t root, bool reached) {
    std::vector<uint32_t> stack{root};
    while (!stack.empty()) {
      const uint32_t at = stack.back();
      stack.pop_back();
      if (seen[at]) continue;
      seen[at] = true;
      Block& block = cfg.blocks[at];
      block.reached = reached;
      stack.insert(stack.end(), block.successors.begin(), block.successors.end());
      if (block.callees == kNone) continue;
      const std::vector<uint32_t>& entries = cfg.subroutines[block.callees].entries;
      stack.insert(stack.end(), entries.begin(), entries.end());
    }
  };
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index)
    if (cfg.blocks[index].entry != EntryKind::None) visit(index, true);
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    if (seen[index]) continue;
    cfg.blocks[index].entry = EntryKind::Unreached;
    visit(index, false);
  }
}

}  // namespace

uint32_t Cfg::blockAt(uint32_t position) const {
  const auto after = std::ranges::upper_bound(blocks, position, {}, &Block::begin);
  return static_cast<uint32_t>(after - blocks.begin() - 1);
}

const Cfg& cfgOf(const Program& program) {
  return program.cached<Cfg>([&program] {
    const auto cfg = std::make_shared<Cfg>();
    cfg->blockOfLabel = splitIntoBlocks(program, cfg->blocks);
    linkBlocks(program, *cfg);
    findSubroutineExits(*cfg);
    markUnreached(*cfg);
    return cfg;
  });
}

const Kernel* kernelOf(const Program& program, const Block& block) {
  for (const Instruction& item : itemsOf(program, cfgOf(program).blocks[block.function])) {
    if (item.kind != ItemKind::Label) break;
    const auto kernel = std::ranges::lower_bound(program.kernels, item.target, {}, &Kernel::label);
    if (kernel != program.kernels.end() && kernel->label == item.target) return &*kernel;
  }
  return nullptr;
}

std::span<const Block> blocksOf(const Program& program, const Kernel& kernel) {
  const Cfg& cfg = cfgOf(program);
  const auto [first, last] =
      std::ranges::equal_range(cfg.blocks, cfg.blockOfLabel[kernel.label], {}, &Block::function);
  return {first, last};
}

std::string_view labelOf(const Program& program, const Block& block) {
  std::string_view name;
  for (const Instruction& item : itemsOf(program, block)) {
    if (item.kind != ItemKind::Label) break;
    const Label& label = program.labels[item.target];
    if (label.kind == LabelKind::Kernel || label.kind == LabelKind::Function) return label.name;
    if (name.empty() || label.kind == LabelKind::Target) name = label.name;
  }
  return name;
}

}  // namespace asmopt
