#include "analysis/kernel_figures.h"

#include <algorithm>

#include "analysis/flow/loops.h"
#include "analysis/flow/written_registers.h"
#include "analysis/memory/lds_facts.h"
#include "analysis/timing/occupancy.h"

namespace asmopt {
namespace {

RegisterSet registersBetween(Reg first, Reg end) {
  return ~RegisterSet{} >> (reg::kCount - (end - first)) << first;
}

class Surveyor {
 public:
  explicit Surveyor(const Program& program)
      : program_(program),
        cfg_(cfgOf(program)),
        liveness_(program),
        written_(findWrittenRegisters(program)),
        loops_(loopsOf(program)) {}

  KernelFigures survey(uint32_t entry, uint32_t endBlock) {
    const uint32_t begin = cfg_.blocks[entry].begin;
    const uint32_t end = cfg_.blocks[endBlock - 1].end;
    const Occupancy occupancy = occupancyOf(program_, kernelOf(program_, cfg_.blocks[entry]));
    KernelFigures figures{.name = std::string(labelOf(program_, cfg_.blocks[entry])),
                          .line = lineAt(begin),
                          .vgprs = occupancy.vgprs,
                          .ldsBytes = occupancy.ldsBytes,
                          .wavesPerSimd = occupancy.vgprs == 0 ? 0 : occupancy.wavesPerSimd,
                          .limitedBy = std::string(occupancy.limitedBy),
                          .lds = ldsCoverageOf(program_, begin, end)};
    for (uint32_t block = entry; block < endBlock; ++block)
      if (cfg_.blocks[block].reached) findPeaks(block, figures);
    for (const Loop& loop : loops_) {
      if (loop.head < entry || loop.head >= endBlock || loop.matrixInstructions == 0) continue;
      const LdsCoverage part =
          ldsCoverageOf(program_, cfg_.blocks[loop.head].begin, cfg_.blocks[loop.tail].end);
      LdsCoverage& sum = figures.ldsInMatrixLoops;
      sum = {sum.accesses + part.accesses, sum.known + part.known, sum.checked + part.checked};
    }
    const auto& known = ldsFactsOf(program_).known;
    for (auto access = known.lower_bound(begin); access != known.lower_bound(end); ++access) {
      const uint32_t block = cfg_.blockAt(access->first);
      figures.ldsBytesUsed = std::max(figures.ldsBytesUsed, static_cast<uint32_t>(access->second.end));
      if (access->second.conflictWays > 1)
        figures.conflicts.push_back({lineAt(access->first), codeText(program_, program_.items[access->first]),
                                     access->second.conflictWays,
                                     std::ranges::any_of(loops_, [block](const Loop& loop) {
                                       return block >= loop.head && block <= loop.tail;
                                     })});
    }
    return figures;
  }

 private:
  [[nodiscard]] uint32_t lineAt(uint32_t position) const {
    return topLevelLine(program_, program_.items[position].statement);
  }

  /// A register counts from its first write, even if no write ends its life.
  void findPeaks(uint32_t index, KernelFigures& figures) const {
    static const RegisterSet vectors = registersBetween(0, reg::kSgpr0);
    static const RegisterSet scalars = registersBetween(reg::kSgpr0, reg::kVccLo);
    const Block& block = cfg_.blocks[index];
    std::vector<RegisterSet> written{written_[index]};
    for (const Instruction& item : itemsOf(program_, block))
      addWrittenBy(program_, item, written.emplace_back(RegisterSet(written.back())));
    liveness_.walk(index, [&](uint32_t position, const LiveRegisters& live) {
      if (!program_.items[position].isWork()) return;
      const RegisterSet held = live.all() & written[position + 1 - block.begin] & named_;
      for (const auto& [peak, file] :
           {std::pair(&figures.vectorPeak, &vectors), std::pair(&figures.scalarPeak, &scalars)})
        if (const auto count = static_cast<uint32_t>((held & *file).count()); count > peak->registers)
          *peak = {count, lineAt(position)};
    });
  }

  [[nodiscard]] RegisterSet findNamed() const {
    RegisterSet named;
    for (const Instruction& item : program_.items)
      for (const Operand& operand : item.operands())
        for (Reg unit = operand.regs.first; unit < operand.regs.end(); ++unit) named[unit] = true;
    return named;
  }

  const Program& program_;
  const Cfg& cfg_;
  Liveness liveness_;
  std::vector<RegisterSet> written_;
  std::vector<Loop> loops_;
  RegisterSet named_ = findNamed();  // a call may read any register, but only these can matter
};

}  // namespace

LdsCoverage ldsCoverageOf(const Program& program, size_t begin, size_t end) {
  const LdsFacts& facts = ldsFactsOf(program);
  LdsCoverage coverage;
  for (auto position = static_cast<uint32_t>(begin); position < end; ++position) {
    if (!namesLds(program.items[position])) continue;
    ++coverage.accesses;
    coverage.known += facts.known.contains(position) ? 1 : 0;
    coverage.checked += facts.isChecked(position) ? 1 : 0;
  }
  return coverage;
}

std::vector<KernelFigures> figuresOfKernels(const Program& program) {
  const Cfg& cfg = cfgOf(program);
  Surveyor surveyor(program);
  std::vector<KernelFigures> all;
  for (uint32_t entry = 0, end = 0; entry < cfg.blocks.size(); entry = end) {
    while (end < cfg.blocks.size() && cfg.blocks[end].function == entry) ++end;
    const auto items =
        std::span(program.items).first(cfg.blocks[end - 1].end).subspan(cfg.blocks[entry].begin);
    if (cfg.blocks[entry].entry == EntryKind::Kernel && std::ranges::any_of(items, &Instruction::isWork))
      all.push_back(surveyor.survey(entry, end));
  }
  return all;
}

}  // namespace asmopt
