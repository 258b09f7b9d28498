#include "analysis/flow/load_uses.h"

#include <array>
#include <bit>

#include "analysis/flow/exec_mask.h"
#include "ir/dataflow.h"

namespace asmopt {
namespace {

constexpr unsigned kAnyLaneShift = 4;
constexpr uint8_t kInActiveLanes = (1U << kAnyLaneShift) - 1;

uint8_t inAllLanes(unsigned uses) {
  return static_cast<uint8_t>((uses | uses >> kAnyLaneShift) & kInActiveLanes);
}

struct LaterUses {
  static constexpr Reg kLds = reg::kCount;  // any store may supply any later load
  static constexpr Reg kScratch = reg::kCount + 1;

  static constexpr size_t kWords = kScratch / sizeof(uint64_t) + 1;
  using Words = std::array<uint64_t, kWords>;  // for steps that take in every register
  using Bytes = std::array<uint8_t, sizeof(Words)>;

  /// The uses of the active lanes, and above them those of any lane.
  Bytes of{};

  bool join(const LaterUses& other) {
    auto words = std::bit_cast<Words>(of);
    const auto more = std::bit_cast<Words>(other.of);
    uint64_t added = 0;
    for (size_t word = 0; word < kWords; ++word) {
      added |= more[word] & ~words[word];
      words[word] |= more[word];
    }
    if (added != 0) of = std::bit_cast<Bytes>(words);
    return added != 0;
  }

  void forgetWhichLanes() {
    constexpr uint64_t kEachActive = UINT64_MAX / UINT8_MAX * kInActiveLanes;
    auto words = std::bit_cast<Words>(of);
    for (uint64_t& word : words) word = (word & ~kEachActive) | (word & kEachActive) << kAnyLaneShift;
    of = std::bit_cast<Bytes>(words);
  }
};

struct UseProblem {
  using State = LaterUses;
  const Program& program;
  const std::vector<bool>& execIsWhole;
  std::vector<uint8_t>& found;

  /// Whatever follows code that runs on may use anything.
  [[nodiscard]] State finish(const Block& block) const {
    State later;
    if (block.successors.empty() && !block.inSubroutine && !program.items[block.end - 1].is(Trait::End))
      later.of.fill(kIsStored << kAnyLaneShift);
    return later;
  }

  void run(uint32_t index, State& later) const {
    const Block& block = cfgOf(program).blocks[index];
    for (uint32_t at = block.end; at-- > block.begin;) stepBack(at, later);
  }

  /// Ends the lives of the item's results, and returns their uses.
  [[nodiscard]] uint8_t takeResults(uint32_t position, State& later) const {
    const Instruction& item = program.items[position];
    if (item.writes(kExec) && !onlyNarrowsExec(item)) later.forgetWhichLanes();
    unsigned uses = item.writes(kExec) ? kDecides : 0;
    for (const Operand& operand : item.operands()) {
      const bool keepsLanes = operand.regs.isVector() && !execIsWhole[position] && !item.is(Trait::Matrix);
      for (Reg unit = operand.regs.first; operand.written && unit < operand.regs.end(); ++unit) {
        uses |= later.of[unit];
        if (!item.mode.skipsVectors) later.of[unit] &= keepsLanes ? ~kInActiveLanes : 0;
      }
    }
    return inAllLanes(uses);
  }

  void stepBack(uint32_t position, State& later) const {
    using enum Trait;
    const Instruction& item = program.items[position];
    uint8_t uses = takeResults(position, later);
    uint8_t ofData = uses;  // of what a store or a permute sends
    if (item.isAny({Load, Store})) {
      const bool isShared = item.isAny({Ds, Flat, LdsFill});
      uint8_t& held = later.of[isShared ? LaterUses::kLds : LaterUses::kScratch];
      if (item.is(Store)) ofData |= item.isAny({Ds, Scratch}) ? inAllLanes(held) : uint8_t{kIsStored};
      // An epilogue that goes through LDS does not make the tiles before it results.
      if (item.is(Load) && item.isAny({Ds, Flat, Scratch})) held |= isShared ? uses & ~kIsStored : uses;
      found[position] = item.is(LdsFill) ? inAllLanes(held) : uses;
    }
    if (item.is(Matrix)) uses = kFeedsMatrix;
    if (item.isAny({Branch, Jump, Call, Setreg, SetVskip, Message, Export, SideEffect}) ||
        (item.isAny({Compare, ScalarCompare}) && (uses & kIsStored) != 0))
      uses = ofData = kDecides;
    for (const Operand& operand : item.operands()) {
      const bool addresses = item.isAny({Load, Store}) && operand.role != Role::Data && !operand.written;
      const unsigned own = addresses ? uint8_t{kDecides} : operand.role == Role::Data ? ofData : uses;
      for (Reg unit = operand.regs.first; operand.read && unit < operand.regs.end(); ++unit)
        later.of[unit] |= item.is(CrossesLanes) ? own << kAnyLaneShift : own;
    }
  }
};

}  // namespace

std::vector<uint8_t> findLoadUses(const Program& program) {
  std::vector<uint8_t> found(program.items.size());
  const UseProblem problem{program, wholeExecOf(program), found};
  solveBackward(cfgOf(program), problem);
  return found;
}

}  // namespace asmopt
