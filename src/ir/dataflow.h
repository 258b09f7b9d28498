#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/cfg.h"

namespace asmopt {

/// The blocks that are still to be walked. Subroutines come first, then text order, and a nest of loops
/// settles before the code behind it. Within a nest the walk goes round and round: settling each inner loop
/// anew for every outer one would take time quadratic in the depth.
class Worklist {
 public:
  explicit Worklist(const Cfg& cfg);

  void add(uint32_t block) { blocks_.emplace(!cfg_.blocks[block].inSubroutine, block); }
  [[nodiscard]] bool empty() const { return blocks_.empty(); }
  uint32_t take();

 private:
  const Cfg& cfg_;
  std::vector<uint32_t> nestEnds_;  // by block: the last block of the outermost loop that spans it
  std::set<std::pair<bool, uint32_t>> blocks_;
  std::pair<bool, uint32_t> latest_{false, 0};
};

/// Solves a forward problem and returns the state at the start of each block. `Problem` provides:
///
///     using State = ...;                          // with a monotone `bool join(const State&)`
///     State start(const Block&);                  // at an entry
///     void run(uint32_t block, State&);
///     bool follow(uint32_t from, uint32_t to, State&);      // may refine the state, or refuse the edge
///     void resume(State& atCall, const State& atReturn);    // after a call whose targets are known
///
/// States only ever grow, so the search ends even if `run` is not monotone.
template <typename Problem>
std::vector<std::optional<typename Problem::State>> solveForward(const Cfg& cfg, Problem& problem) {
  using State = typename Problem::State;
  std::vector<std::optional<State>> atStart(cfg.blocks.size());
  std::vector<std::optional<State>> atCall(cfg.subroutines.size());
  std::vector<std::optional<State>> atReturn(cfg.subroutines.size());
  std::vector<std::vector<uint32_t>> returnsTo(cfg.subroutines.empty() ? 0 : cfg.blocks.size());
  for (uint32_t index = 0; index < cfg.subroutines.size(); ++index)
    for (const uint32_t exit : cfg.subroutines[index].exits) returnsTo[exit].push_back(index);

  Worklist work(cfg);
  const auto widen = [](std::optional<State>& held, const State& state) {
    if (held) return held->join(state);
    held = state;
    return true;
  };
  const auto reach = [&](uint32_t block, const State& state) {
    if (widen(atStart[block], state)) work.add(block);
  };
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index)
    if (cfg.blocks[index].entry != EntryKind::None) reach(index, problem.start(cfg.blocks[index]));

  // Callers wait until all else has settled, or each new call site would send all earlier ones round again.
  std::set<uint32_t> changedReturns;
  while (!work.empty() || !changedReturns.empty()) {
    if (work.empty()) {
      for (const uint32_t callees : std::exchange(changedReturns, {}))
        for (const uint32_t caller : cfg.subroutines[callees].callers)
          if (atStart[caller]) work.add(caller);
      continue;
    }
    const uint32_t index = work.take();
    const Block& block = cfg.blocks[index];
    State state = atStart[index].value();
    problem.run(index, state);

    if (block.returns && block.inSubroutine)
      for (const uint32_t callees : returnsTo[index])
        if (widen(atReturn[callees], state)) changedReturns.insert(callees);
    if (block.callees != kNone) {
      const Subroutines& callees = cfg.subroutines[block.callees];
      State atEntry = state;
      if constexpr (requires { atEntry.enterSubroutine(); }) atEntry.enterSubroutine();
      if (widen(atCall[block.callees], atEntry))
        for (const uint32_t entry : callees.entries) reach(entry, atEntry);
      if (const std::optional<State>& returned = atReturn[block.callees]) problem.resume(state, *returned);
    }
    for (const uint32_t successor : block.successors) {
      const auto pass = [&](State& onEdge) {
        if (problem.follow(index, successor, onEdge)) reach(successor, onEdge);
      };
      if (successor == block.successors.back()) {
        pass(state);
      } else {
        State copy = state;
        pass(copy);
      }
    }
  }
  return atStart;
}

/// Solves a backward problem and returns the state at the end of each block. `Problem` provides:
///
///     using State = ...;                 // with a monotone `bool join(const State&)`
///     State finish(const Block&);        // what holds after a block whatever follows it
///     void run(uint32_t block, State&);  // from its end to its start
///
/// A call leads both to its subroutines and to the block after it, and their returns to every caller's.
template <typename Problem>
std::vector<typename Problem::State> solveBackward(const Cfg& cfg, Problem& problem) {
  std::vector<typename Problem::State> atEnd;
  std::set<uint32_t, std::greater<>> work;
  for (const Block& block : cfg.blocks) {
    work.insert(work.begin(), static_cast<uint32_t>(atEnd.size()));
    atEnd.push_back(problem.finish(block));
  }
  std::multimap<uint32_t, const Subroutines*> calledAt;  // by entry
  for (const Subroutines& callees : cfg.subroutines)
    for (const uint32_t entry : callees.entries) calledAt.emplace(entry, &callees);

  // The walk goes round and round, or each call site would send all later ones through their subroutine
  // again.
  for (uint32_t index = kNone; !work.empty();) {
    const auto next = work.lower_bound(index);
    index = work.extract(next == work.end() ? work.begin() : next).value();
    typename Problem::State state = atEnd[index];
    problem.run(index, state);
    const auto reach = [&](const std::vector<uint32_t>& blocks) {
      for (const uint32_t block : blocks)
        if (atEnd[block].join(state)) work.insert(block);
    };
    reach(cfg.blocks[index].predecessors);
    for (auto [callees, end] = calledAt.equal_range(index); callees != end; ++callees)
      reach(callees->second->callers);
    if (index > 0 && cfg.blocks[index - 1].callees != kNone)
      reach(cfg.subroutines[cfg.blocks[index - 1].callees].exits);
  }
  return atEnd;
}

}  // namespace asmopt
