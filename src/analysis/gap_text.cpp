#include "analysis/gap_text.h"

#include <fmt/core.h>

#include "isa/opcodes.h"

namespace asmopt {
namespace {

std::string_view nameOf(const Instruction& instruction) {
  return instruction.opcode == nullptr ? "an unknown instruction" : mnemonicOf(*instruction.opcode);
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shortfall(const Gap& gap) {
  if (gap.remedy == Remedy::ScalarNops) return counted(gap.amount, "wait state");
  return counted(gap.amount, gap.remedy == Remedy::VectorMove ? "VALU instruction" : "VALU slot");
}

std::string_view verbOf(const Instruction& instruction, RegRange regs) {
  return instruction.writes(regs) ? "writes" : "reads";
}

}  // namespace

std::string describeInstruction(const Program& program, const Instruction& instruction) {
  if (instruction.statement == kNone) return std::string(nameOf(instruction));
  return fmt::format("{} at line {}", nameOf(instruction), topLevelLine(program, instruction.statement));
}

std::string describeGap(const Program& program, const Gap& gap) {
  const std::string_view consumer = nameOf(*gap.consumer);
  if (gap.producer == nullptr) {
    if (gap.remedy == Remedy::None)
      return fmt::format("{} overwrites its own source, so it cannot be replayed", consumer);
    if (gap.remedy != Remedy::Wait) return fmt::format("{} needs {} before it", consumer, shortfall(gap));
    return fmt::format("{} needs {} drained before it", consumer, counterName(gap.counter));
  }
  const std::string producer = describeInstruction(program, *gap.producer);
  if (gap.remedy == Remedy::RefreshVccz)
    return fmt::format("{} tests a vccz that {} left stale", consumer, producer);
  if (gap.remedy == Remedy::WriteBackScalarCache)
    return fmt::format("{} is never written back from the scalar cache", producer);
  if (gap.remedy != Remedy::Wait && gap.remedy != Remedy::None) {
    const std::string link =
        gap.regs.count == 0
            ? ""
            : fmt::format(", which {} {}", verbOf(*gap.producer, gap.regs), registerName(gap.regs));
    return fmt::format("{} comes {} too soon after {}{}", consumer, shortfall(gap), producer, link);
  }
  if (gap.regs.count > 0) {
    const bool reads = gap.producer->writes(gap.regs) && gap.consumer->reads(gap.regs);
    return fmt::format(
        "{} {} {} while {} may still {} it", consumer, reads ? "reads" : "overwrites", registerName(gap.regs),
        producer,
        gap.producer->writes(gap.regs) && gap.counter != Counter::X && gap.counter != Counter::VmVsrc
            ? "write"
            : "read");
  }
  if (gap.producer->is(Trait::LdsFill) && gap.consumer->isAny({Trait::Ds, Trait::Flat}))
    return fmt::format("{} uses LDS while {} may still fill it", consumer, producer);
  return fmt::format("{} issues while {} may still be in flight", consumer, producer);
}

std::string describeFix(const Gap& gap) {
  WaitCounts counts;
  counts.set(gap.counter, gap.amount);
  switch (gap.remedy) {
    case Remedy::Wait: return fmt::format("insert `{}` before it", spellWait(counts));
    case Remedy::ScalarNops:
      if (gap.amount > 16) return fmt::format("insert `s_nop 15` and `s_nop {}` before it", gap.amount - 17);
      return fmt::format("insert `s_nop {}` before it", gap.amount - 1);
    case Remedy::VectorNops: return fmt::format("insert {} `v_nop` before it", gap.amount);
    case Remedy::VectorMove: return "insert a `v_mov_b32` of a register to itself before it";
    case Remedy::RefreshVccz: return "insert `s_mov_b64 vcc, vcc` before it";
    case Remedy::WriteBackScalarCache: return "insert `s_dcache_wb` before it";
    default: break;
  }
  if (gap.producer == nullptr) return "load into other registers, or select multi-group replay";
  return fmt::format(
      "wait for the fill, as with `{}`, or run with --memory-waits=lds; if the buffers differ, name them "
      "with `// asm-opt: lds=NAME`",
      spellWait(counts));
}

std::string explainFiller(const Program& program, const Gap& gap) {
  if (gap.producer == nullptr) return fmt::format("before {} [{}]", nameOf(*gap.consumer), gap.rule->id);
  const std::string producer = describeInstruction(program, *gap.producer);
  if (gap.regs.count == 0)
    return fmt::format("{} {} [{}]", gap.remedy == Remedy::Wait ? "finishes" : "too close to", producer,
                       gap.rule->id);
  return fmt::format("{} {} {} [{}]", producer, verbOf(*gap.producer, gap.regs), registerName(gap.regs),
                     gap.rule->id);
}

}  // namespace asmopt
