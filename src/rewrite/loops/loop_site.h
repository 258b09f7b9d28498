// Which loops the loop rewriter takes, and why it leaves the others.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/flow/liveness.h"
#include "analysis/flow/loop_nest.h"
#include "rewrite/program_analysis.h"

namespace asmopt::loops {

/// A run of the body that executes only in some lanes or some trips. It moves as one.
struct Span {
  uint32_t first = 0;  // in `LoopSite::body`
  uint32_t last = 0;
  bool isRare = false;
  RegisterSet liveAfter;
  RegisterSet liveWithin;  // where its paths meet or lanes come back on, before its end
};

/// A loop that is entered at its top and left at its bottom, so that every trip runs all of it but its spans.
struct LoopSite {
  const Loop* loop = nullptr;
  uint32_t begin = 0;  // the items to replace
  uint32_t end = 0;
  uint32_t head = 0;              // the label at which it is entered; a compiler may put that in the middle
  std::vector<Instruction> trip;  // all its items, from that label round to it
  /// The work, fences and inner labels. The last is a conditional branch that decides whether a trip follows.
  std::vector<Instruction> body;
  std::vector<Span> spans;
  std::vector<WaitCounts> waitsBefore;  // by index in `body`
  bool branchLeaves = false;            // it is taken to leave the loop
  bool exitFollows = false;             // in the text
  bool labelIsShared = false;           // code outside the loop jumps to it
  bool hasBoundary = false;
  bool execIsWhole = false;
  bool hasSpillSlots = false;
  RegisterSet liveOut;
  Sharing sharing;
};

class SiteFinder {
 public:
  SiteFinder(const Program& program, const ProgramAnalysis& known);

  /// Returns why the loop is left alone, or nothing once `site` is filled in.
  std::string_view find(const Loop& loop, LoopSite& site) const;

 private:
  [[nodiscard]] std::string_view findBlocks(LoopSite& site, std::vector<uint32_t>& order) const;
  [[nodiscard]] std::string_view findExit(LoopSite& site, std::span<const uint32_t> order,
                                          size_t& deciding) const;
  [[nodiscard]] std::string_view addBlock(LoopSite& site, uint32_t block, uint32_t next,
                                          std::vector<uint32_t>& positions) const;
  [[nodiscard]] std::string_view findSpans(LoopSite& site, const std::vector<uint32_t>& positions) const;
  [[nodiscard]] RegisterSet liveAfter(uint32_t position) const;

  const Program& program_;
  const ProgramAnalysis& known_;
  LoopNest nest_;
  Liveness liveness_;
  std::vector<bool> execIsWhole_;
};

/// Where the branch at `at` usually leads: the index of its label if it jumps, or skips nothing but
/// arithmetic, as a mask on the diagonal is. Else `at` itself, since a guarded access is a bounds check,
/// which mostly passes.
size_t usualTarget(std::span<const Instruction> code, size_t at);

/// All items of the kernel that holds a block.
std::span<const Instruction> kernelItems(const Program& program, const Cfg& cfg, uint32_t block);

/// Whether an instruction sees or changes lanes that are not its own, or that `exec` lacks.
bool crossesLanes(const Instruction& item);

}  // namespace asmopt::loops
