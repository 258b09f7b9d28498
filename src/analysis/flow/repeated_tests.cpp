#include "analysis/flow/repeated_tests.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace asmopt {
namespace {

constexpr size_t kMostTests = 32;  // two fact bits each

bool overwritesInput(const Instruction& item, const Instruction& test) {
  return std::ranges::any_of(test.operands(),
                             [&](const Operand& input) { return input.read && item.writes(input.regs); });
}

/// The compare that decides the block's branch, if its inputs still hold at the branch.
const Instruction* decidingTest(std::span<const Instruction> items) {
  if (!items.back().is(Trait::Conditional) || !items.back().reads(kScc)) return nullptr;
  for (size_t at = items.size() - 1; at-- > 0;) {
    const Instruction& test = items[at];
    if (test.kind == ItemKind::Opaque) break;
    if (!test.writes(kScc)) continue;
    const auto clobbers = [&test](const Instruction& item) { return overwritesInput(item, test); };
    return test.is(Trait::ScalarCompare) && std::ranges::none_of(items.subspan(at + 1), clobbers) ? &test
                                                                                                  : nullptr;
  }
  return nullptr;
}

}  // namespace

RepeatedTests::RepeatedTests(const Program& program, const Cfg& cfg)
    : program_(&program), cfg_(&cfg), tests_(cfg.blocks.size()), testOfBlock_(cfg.blocks.size(), kNone) {
  std::map<std::tuple<uint32_t, uint64_t, RegRange, RegRange>, uint32_t> firstBlock;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    const Instruction* test = block.successors.size() == 2 ? decidingTest(itemsOf(program, block)) : nullptr;
    if (test == nullptr) continue;
    const auto& inputs = test->operandStorage;
    const auto [first, fresh] = firstBlock.emplace(
        std::tuple(block.function, test->signature, inputs[0].regs, inputs[1].regs), index);
    if (fresh) continue;
    std::vector<const Instruction*>& tests = tests_[block.function];
    if (testOfBlock_[first->second] == kNone && tests.size() < kMostTests) {
      testOfBlock_[first->second] = static_cast<uint32_t>(tests.size());
      tests.push_back(test);
      empty_ = false;
    }
    testOfBlock_[index] = testOfBlock_[first->second];
  }
}

void RepeatedTests::advance(const Block& block, const Instruction& item, CounterState& state) const {
  if (item.kind == ItemKind::Opaque || item.is(Trait::Call)) return state.forget(~uint64_t{0});
  const auto writesScalar = [](const Operand& operand) {
    return operand.written && !operand.regs.isVector() && operand.regs != kScc;
  };
  if (std::ranges::none_of(item.operands(), writesScalar)) return;
  const std::vector<const Instruction*>& tests = tests_[block.function];
  for (size_t index = 0; index < tests.size(); ++index)
    if (overwritesInput(item, *tests[index])) state.forget(uint64_t{3} << 2 * index);
}

void RepeatedTests::follow(uint32_t from, uint32_t to, CounterState& state) const {
  const Block& block = cfg_->blocks[from];
  if (block.function != cfg_->blocks[to].function) return state.forget(~uint64_t{0});
  if (testOfBlock_[from] == kNone) return;
  const bool held = (to == block.successors.front()) == program_->items[block.end - 1].is(Trait::BranchOnSet);
  state.assume(uint64_t{held ? 1U : 2U} << 2 * testOfBlock_[from]);
}

}  // namespace asmopt
