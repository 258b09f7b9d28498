#include "schedule/model.h"

#include <map>
#include <numeric>

#include "isa/table/opcode_table.h"
#include "isa/table/opcodes.h"
#include "isa/table/relatives.h"

namespace asmopt {
namespace {

OpKind kindOf(const Instruction& item, const Cost& cost) {
  switch (cost.lane) {
    case Lane::Matrix: return OpKind::Matrix;
    case Lane::Valu: return cost.waitsForMatrix ? OpKind::Packed : OpKind::Valu;
    case Lane::Lds: return item.is(Trait::Store) ? OpKind::LdsWrite : OpKind::LdsRead;
    case Lane::Vmem: return OpKind::Memory;
    default: return OpKind::Scalar;
  }
}

bool sharesVgpr(const Instruction& writer, const Instruction& other) {
  return std::ranges::any_of(writer.operands(), [&other](const Operand& operand) {
    return operand.written && operand.regs.isVector() &&
           (other.reads(operand.regs) || other.writes(operand.regs));
  });
}

bool accumulates(const Instruction& first, const Instruction& second) {
  const Operand* sum = second.find(Role::MatrixC);
  const Operand* result = first.find(Role::Result);
  return sum != nullptr && result != nullptr && second.writes(sum->regs) && sum->regs.overlaps(result->regs);
}

}  // namespace

Cycles entryDoneAt(Queue queue, const TimingProfiles& timings) {
  if (queue > Queue::Tensor) return {};
  const auto field = queue == Queue::Lds      ? &Timings::ldsLatency
                     : queue == Queue::Scalar ? &Timings::smemLatency
                                              : &Timings::vmemLatency;
  const Cycles latency = timing(timings, field);
  return {latency.normal / 2, latency.slow / 2};
}

Model::Model(const Region& region, const TimingProfiles& profiles, int sharers)
    : graph(region.graph),
      target(region.program.target),
      timings(profiles.withoutConflicts()),
      cyclic(region.surroundings.cyclic),
      banksAtStart{0xff, region.items.front().banks} {
  addNodes(region.program, region.rules, profiles, sharers);
  for (uint32_t index = 0; index < size(); ++index) {
    const Instruction& op = graph.instruction(index);
    nodes[index].taken = op.endsBlock() && std::ranges::count(region.setting.takenBranches, op.id) > 0;
    if (!target.has(Feature::VgprBanks)) continue;
    nodes[index].banks = op.isInstruction() && !op.endsBlock() ? bankNeed(op) : BankNeed{0xff, op.banks};
    switchesBanks = switchesBanks || !nodes[index].banks.metBy(banksAtStart.value);
  }
  addLinks(region.rules, nullptr);
  if (cyclic) return;
  addEntryNeeds(region.entry);
  for (const Queue queue : allOf<Queue>())
    if (region.surroundings.backlog.counts[queue].depth > 0) inFlightAtStart.add(queue);
}

Model::Model(const LoopGraph& loop, const Program& program, const RuleSet& rules,
             const TimingProfiles& profiles, int sharers)
    : graph(loop.graph), target(program.target), timings(profiles.withoutConflicts()) {
  addNodes(program, rules, profiles, sharers);
  addLiveRanges(loop);
  // The banks are not chosen yet. If the loop needs several, each kind of operation is taken to have its own.
  switchesBanks = target.has(Feature::VgprBanks) && peakOf(written()).all > kVgprsPerBank * 3 / 4;
  for (uint32_t index = 0; index < size(); ++index) {
    Node& node = nodes[index];
    node.glued = loop.isGlued(index);
    if (loop.op(index).isRare && node.glued) node.cost = {};
    if (switchesBanks && node.kind != OpKind::Scalar) node.banks = {0xff, static_cast<uint8_t>(node.kind)};
  }
  addLinks(rules, &loop);
}

void Model::addNodes(const Program& program, const RuleSet& rules, const TimingProfiles& profiles,
                     int sharers) {
  const bool replays = target.has(Feature::ReplayModes) && target.xnack != Xnack::Off &&
                       (target.xnack == Xnack::On || rules.policy().disputedRules);
  nodes.resize(graph.size());
  ties.resize(graph.size());
  for (uint32_t index = 0; index < size(); ++index) {
    const Instruction& op = graph.instruction(index);
    Node& node = nodes[index];
    node.cost = costOf(op, program, profiles);
    if (node.cost.lane != Lane::Scalar) node.cost.busy = node.cost.busy * sharers;
    if (node.cost.lane == Lane::Valu) node.cost.issue = node.cost.busy;
    node.completion = queueOf(op, target);
    node.kind = kindOf(op, node.cost);
    node.pipe = op.is(Trait::Xdl)      ? Pipe::Matrix
                : op.is(Trait::Trans)  ? Pipe::Trans
                : op.is(Trait::Double) ? Pipe::Double
                                       : Pipe::Plain;
    node.replayed =
        replays && node.cost.lane == Lane::Vmem && (op.mode.multiGroupReplay || op.mode.replayAssumed);
    node.tracksSources = op.mode.expert && node.cost.lane != Lane::Scalar;
    node.fillsSlot = hazardSlotsOf(op, target) > 0;
    ++counts[node.kind];
    lanes_.add(node.cost.lane);
  }
}

void Model::addLinks(const RuleSet& rules, const LoopGraph* loop) {
  std::vector<RuleSet::Roles> roles(size());
  for (uint32_t index = 0; index < size(); ++index)
    roles[index] = rules.rolesOf(graph.instruction(index), Footprint(graph.instruction(index)));
  for (uint32_t index = 0; index < size(); ++index) {
    const auto addTimes = [&](const Edge& edge, const Instruction& first, const Instruction& second,
                              Link& link) {
      addWaits(index, edge, first, second, rules.policy());
      link.slots = static_cast<uint8_t>(
          hazardDistance(rules, roles[edge.node].first & roles[index].second, first, second));
      const Cost& cost = nodes[edge.node].cost;
      link.stalls = edge.reasons.has(Reason::ReadAfterWrite) && first.is(Trait::Valu) &&
                    second.is(Trait::Valu) && cost.latency.normal > cost.issue.normal &&
                    !accumulates(first, second);
    };
    for (const std::span<const Edge> edges : {graph.predecessors(index), graph.carried(index)}) {
      for (const Edge& edge : edges) {
        Link link{edge.node, edge.trips};
        const bool sharesRegisters =
            edge.reasons.hasAny({Reason::ReadAfterWrite, Reason::WriteAfterWrite, Reason::WriteAfterRead});
        if (sharesRegisters && loop != nullptr) {
          const auto [first, second] = loop->withSharedRegisters(edge.node, index);
          addTimes(edge, first, second, link);
        } else if (sharesRegisters) {
          addTimes(edge, graph.instruction(edge.node), graph.instruction(index), link);
        }
        if (link.slots != 0 || link.stalls) nodes[index].delays.push_back(link);
        ties[index].before.push_back(link);
        ties[edge.node].after.push_back({index, edge.trips});
      }
    }
    for (const Promise& promise : graph.promises(index))
      if (promise.producer == kNone || promise.queue == nodes[promise.producer].completion)
        nodes[index].needs.push_back(promise);
  }
}

void Model::addWaits(uint32_t index, const Edge& edge, const Instruction& first, const Instruction& second,
                     const Policy& policy) {
  const bool raw = edge.reasons.has(Reason::ReadAfterWrite);
  const Node& from = nodes[edge.node];
  Node& to = nodes[index];
  const bool fromValu = first.is(Trait::Valu);
  const auto need = [&](Queue queue, bool zero) {
    to.needs.push_back({edge.node, queue, 0, zero, edge.trips});
  };
  const bool inOrderOverwrite =
      !target.has(Feature::SplitCounters) && !raw && first.is(Trait::Vmem) && second.is(Trait::Vmem);
  if (from.completion != Queue::Count && (raw || edge.reasons.has(Reason::WriteAfterWrite)) &&
      !inOrderOverwrite) {
    need(from.completion, !staysInOrder(first, from.completion, target));
  } else if (edge.reasons.has(Reason::WriteAfterRead) && !fromValu) {
    if (from.replayed && to.cost.lane != Lane::Vmem &&
        (!first.isAny({Trait::Async, Trait::Tensor}) || sharesVgpr(second, first)))
      need(Queue::VmemReplay, false);
    if (from.tracksSources && sharesVgpr(second, first))
      need(Queue::MemorySources, lanes_.hasAll({Lane::Lds, Lane::Vmem}));
  }
  if (fromValu && from.tracksSources && (to.cost.lane == Lane::Lds || to.cost.lane == Lane::Vmem)) {
    const bool result = sharesVgpr(first, second);
    if (result || (sharesVgpr(second, first) && policy.disputedRules))
      need(Queue::ValuPipes, result && lanes_.hasAll({Lane::Matrix, Lane::Valu}));
  }
}

void Model::addEntryNeeds(const HardwareState& entry) {
  for (const Pending& old : entry.counters().pending()) {
    if (old.duty != Pending::Duty::WriteResult || old.queue > Queue::Tensor) continue;
    for (uint32_t index = 0; index < size(); ++index)
      if (const Instruction& op = graph.instruction(index); op.reads(old.regs) || op.writes(old.regs))
        nodes[index].needs.push_back({kNone, old.queue, std::min(old.llvmAge, old.sureAge), !old.inOrder});
  }
}

void Model::addLiveRanges(const LoopGraph& loop) {
  const LoopBody& body = loop.body;
  using Readers = std::vector<std::pair<uint32_t, uint8_t>>;
  std::vector<Readers> readers(body.values.size());
  for (uint32_t node = 0; node < size(); ++node)
    for (const ValueOperand& port : body.ports[loop.ops[node]])
      for (const ValueRef ref : port.reads)
        if (std::ranges::count(readers[ref.value], std::pair(node, ref.tripsAgo)) == 0)
          readers[ref.value].emplace_back(node, ref.tripsAgo);
  std::vector<bool> leaves(body.values.size());
  for (const LiveOut& exit : body.liveOuts) leaves[exit.ref.value] = true;

  std::map<std::pair<uint32_t, Readers>, Pressure> sizes;
  for (uint32_t value = 0; value < body.values.size(); ++value) {
    const RegFiles files =
        body.values[value].tuple != kNone ? body.tuples[body.values[value].tuple].files : RegFiles{};
    if (!files.hasAny({RegFile::Vgpr, RegFile::Agpr})) continue;
    const Pressure word{1, files.has(RegFile::Agpr) ? 0 : 1};
    if (body.isInvariant(value) && (leaves[value] || !readers[value].empty())) invariants += word;
    if (!body.isInvariant(value) && !readers[value].empty())
      sizes[{loop.nodeOf[body.values[value].op], readers[value]}] += word;
  }
  for (const auto& [key, words] : sizes) {
    LiveRange& range = liveRanges.emplace_back(LiveRange{key.first, words});
    ties[range.node].born += words;
    ties[range.node].growth += words;
    if (key.second.size() == 1) ties[key.second.front().first].growth -= words;
    for (const auto& [node, trips] : key.second) {
      range.readers.push_back({node, trips});
      ties[node].reads.push_back({static_cast<uint32_t>(liveRanges.size() - 1), trips});
    }
  }
}

Schedule Model::written() const {
  Schedule schedule{Order(size()), std::vector<uint8_t>(size())};
  std::iota(schedule.order.begin(), schedule.order.end(), 0);
  return schedule;
}

int Model::lowerBound(bool inPairs) const {
  const Timings& normal = timings.normal;
  EnumArray<Lane, int> busy{};
  int issue = cyclic ? normal.takenBranch : 0;
  int longest = 0;  // matrix instruction
  for (uint32_t index = 0; index < size(); ++index) {
    const Cost& cost = nodes[index].cost;
    const bool pairs =
        inPairs && cost.lane == Lane::Valu &&
        findBareOpcode(target.chip, asDual(graph.instruction(index).opcode->mnemonic)) != nullptr;
    busy[cost.lane] += cost.busy.normal;
    issue += cost.issue.normal / (pairs ? 2 : 1);
    if (cost.lane == Lane::Matrix) longest = std::max(longest, cost.busy.normal);
  }
  if (!cyclic) return issue;  // the units may still be busy at the end
  // The pipe idles while an instruction that holds the wave outlasts any matrix instruction.
  for (const Node& node : nodes) {
    if (node.cost.lane == Lane::Matrix || longest == 0) continue;
    const int start = std::max(normal.issue, node.cost.lane == Lane::Lds ? normal.memoryAfterMatrix : 0);
    const int jump = node.taken || &node == &nodes.back() ? normal.takenBranch : 0;
    busy[Lane::Matrix] += std::max(start + node.cost.issue.normal + jump - longest, 0);
  }
  return std::max({issue, busy[Lane::Matrix], busy[Lane::Lds], busy[Lane::Vmem]});
}

Pressure Model::peakOf(const Schedule& schedule) const {
  const uint32_t count = size();
  std::vector<uint32_t> times(count);
  for (uint32_t at = 0; at < count; ++at)
    times[schedule.order[at]] = at + count * schedule.stages[schedule.order[at]];
  std::vector<Pressure> changes(count);
  Pressure live = invariants;
  for (const LiveRange& range : liveRanges) {
    const uint32_t birth = times[range.node];
    uint32_t death = birth;
    for (const Link& reader : range.readers)
      death = std::max(death, times[reader.node] + count * reader.trips);
    changes[birth % count] += range.size;
    changes[death % count] -= range.size;
    if (death / count != birth / count) live += range.size;
  }
  Pressure peak = live;
  for (const Pressure change : changes) {
    live += change;
    peak = {std::max(peak.all, live.all), std::max(peak.vgprOnly, live.vgprOnly)};
  }
  return peak;
}

}  // namespace asmopt
