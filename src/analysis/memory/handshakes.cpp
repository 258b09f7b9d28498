#include "analysis/memory/handshakes.h"

#include <algorithm>

#include "ir/dataflow.h"

namespace asmopt {
namespace {

/// The accesses whose order against one of `touches` can be observed.
Touches conflictsOf(Touches touches) {
  Touches conflicts;
  for (const Touches space : {kTouchesLds, kTouchesGlobal})
    if (touches.hasAny(space)) conflicts |= touches.hasAny(space & kWrites) ? space : space & kWrites;
  return conflicts;
}

/// What a kernel does with flags, before it is known which of them have partners.
struct FlagUse {
  Touches flags;
  EnumArray<Touch, Touches> data{};  // by kind of flag: what comes before its write, or after its read
};

/// What has run on some path since the entry.
struct Past {
  Touches data;
  Touches flags;

  bool join(const Past& other) {
    const bool grows = !data.hasAll(other.data) || !flags.hasAll(other.flags);
    data |= other.data;
    flags |= other.flags;
    return grows;
  }
};

struct FlagProblem {
  using State = Past;
  const Program& program;
  const Cfg& cfg;
  std::vector<FlagUse>& uses;

  static State start(const Block& /*block*/) { return {}; }
  void run(uint32_t index, State& past) const {
    const Block& block = cfg.blocks[index];
    FlagUse& use = uses[block.function];
    for (const Instruction& item : itemsOf(program, block)) {
      Touches data = touchesOf(item);
      if (data.empty()) continue;
      // It may acquire what another workgroup or the host wrote, and pass that on.
      if (item.is(Trait::Coherent) && data.has(Touch::GlobalRead)) data.add(Touch::GlobalWrite);
      Touches flags = flagTouchesOf(item);
      // A wave may poll for a fill, and a tensor load can be set to arrive at a barrier in LDS (CDNA5 10.11).
      if (item.is(Trait::LdsFill)) {
        flags.add(Touch::LdsWrite);
        past.data |= data;
      }
      (past.flags & kReads).forEach([&](Touch flag) { use.data[flag] |= data; });
      (flags & kWrites).forEach([&](Touch flag) { use.data[flag] |= past.data; });
      use.flags |= flags;
      past.join({data, flags});
    }
  }
  static bool follow(uint32_t /*from*/, uint32_t /*to*/, State& /*state*/) { return true; }
  static void resume(State& /*atCall*/, const State& /*atReturn*/) {}
};

Handshakes handshakesOf(const FlagUse& use) {
  Handshakes found{{}, {}, {}};
  for (const Touches space : {kTouchesLds, kTouchesGlobal})
    if (use.flags.hasAll(space)) found.flags |= space;
  found.flags.forEach([&](Touch flag) {
    (kWrites.has(flag) ? found.afterAcquire : found.beforeRelease) |= conflictsOf(use.data[flag]);
  });
  return found;
}

}  // namespace

Touches touchesOf(const Instruction& op) {
  if (!op.isAny({Trait::Load, Trait::Store})) return {};
  if (op.is(Trait::LdsFill)) return {Touch::GlobalRead, Touch::LdsWrite};
  if (op.is(Trait::LdsDrain)) return {Touch::LdsRead, Touch::GlobalWrite};
  if (op.is(Trait::Scratch)) return {};
  const Touches spaces = op.is(Trait::Flat) ? kTouchesLds | kTouchesGlobal
                         : op.is(Trait::Ds) ? kTouchesLds
                                            : kTouchesGlobal;
  return spaces & ((op.is(Trait::Load) ? kReads : Touches{}) | (op.is(Trait::Store) ? kWrites : Touches{}));
}

Touches flagTouchesOf(const Instruction& op) {
  return op.has(Fact::OnlyData) || op.isAny({Trait::LdsFill, Trait::LdsDrain}) ? Touches{} : touchesOf(op);
}

std::vector<bool> findKernelsOutOfSight(const Program& program) {
  const Cfg& cfg = cfgOf(program);
  const auto isUnseen = [&program](const Instruction& item) { return program.leadsOutOfSight(item); };
  const bool subroutinesShare = std::ranges::any_of(program.items, [&](const Instruction& item) {
    return item.inSubroutine &&
           (isUnseen(item) || item.isAny({Trait::Barrier, Trait::Vmem}) || !touchesOf(item).empty());
  });
  std::vector<bool> found(cfg.blocks.size());
  for (const Block& block : cfg.blocks) {
    const std::span<const Instruction> items = itemsOf(program, block);
    if (block.entry == EntryKind::Function || (block.returns && !block.inSubroutine) ||
        (subroutinesShare && (block.inSubroutine || block.callees != kNone)) ||
        std::ranges::any_of(items, isUnseen))
      found[block.function] = true;
    // Directives before the first label make an entry of their own.
    if (!block.reached || (block.begin == 0 && std::ranges::none_of(items, &Instruction::isInstruction)))
      continue;
    for (const uint32_t next : block.successors)
      if (const uint32_t other = cfg.blocks[next].function; other != block.function)
        found[block.function] = found[other] = true;
  }
  return found;
}

std::vector<Handshakes> findHandshakes(const Program& program, const Cfg& cfg) {
  std::vector<FlagUse> uses(cfg.blocks.size());
  FlagProblem problem{program, cfg, uses};
  solveForward(cfg, problem);
  std::vector<Handshakes> found(uses.size());
  const std::vector<bool> outOfSight = findKernelsOutOfSight(program);
  for (size_t index = 0; index < uses.size(); ++index)
    if (!outOfSight[index]) found[index] = handshakesOf(uses[index]);
  return found;
}

}  // namespace asmopt
