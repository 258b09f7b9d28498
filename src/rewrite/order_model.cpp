#include "rewrite/order_model.h"

#include <algorithm>
#include <numeric>

namespace asmopt {
namespace {

Queue firstQueueOf(const Instruction& op, Target target) {
  Queue first = Queue::Count;
  completionQueues(op, target).forEach([&first](Queue queue) { first = std::min(first, queue); });
  return first;
}

bool sharesVgpr(const Instruction& writer, const Instruction& other) {
  return std::ranges::any_of(writer.operands(), [&other](const Operand& operand) {
    return operand.written && operand.regs.isVector() &&
           (other.reads(operand.regs) || other.writes(operand.regs));
  });
}

}  // namespace

OrderModel::OrderModel(const Region& region, int wavesInStep, const TimingProfiles& timings)
    : region_(region), wavesInStep_(wavesInStep), nodes_(region.graph.size()) {
  const DependenceGraph& graph = region.graph;
  const Target target = region.program.target;
  const bool replays = target.has(Feature::ReplayModes) && target.xnack != Xnack::Off &&
                       (target.xnack == Xnack::On || region.rules.policy().disputedRules);
  EnumSet<Lane> lanes;
  roles_.reserve(size());
  for (uint32_t index = 0; index < size(); ++index) {
    const Instruction& op = graph.instruction(index);
    Node& node = nodes_[index];
    node.cost = costOf(op, region.program, timings);
    if (node.cost.lane != Lane::Scalar) node.cost.busy = node.cost.busy * wavesInStep;
    if (node.cost.lane == Lane::Valu) node.cost.issue = node.cost.busy;
    node.banks = op.isInstruction() && !op.endsBlock() ? bankNeed(op) : BankNeed{0xff, op.banks};
    node.completion = firstQueueOf(op, target);
    node.pipe = op.is(Trait::Xdl)      ? Pipe::Matrix
                : op.is(Trait::Trans)  ? Pipe::Trans
                : op.is(Trait::Double) ? Pipe::Double
                                       : Pipe::Plain;
    node.replayed =
        replays && node.cost.lane == Lane::Vmem && (op.mode.multiGroupReplay || op.mode.replayAssumed);
    node.tracksSources = op.mode.expert && node.cost.lane != Lane::Scalar;
    node.fillsSlot = !target.has(Feature::ValuSlotHazards) ? op.isInstruction() : op.is(Trait::Valu);
    node.taken = op.endsBlock() && std::ranges::count(region.setting.takenBranches, op.id) > 0;
    lanes.add(node.cost.lane);
    roles_.push_back(region.rules.rolesOf(op, Footprint(op)));
  }
  mixesPipes_ = lanes.hasAll({Lane::Matrix, Lane::Valu});
  mixesMemory_ = lanes.hasAll({Lane::Lds, Lane::Vmem});

  std::vector<std::array<size_t, 3>> ends;
  for (uint32_t index = 0; index < size(); ++index) {
    for (const Edge& edge : graph.predecessors(index)) addRegisterNeeds(index, edge, false);
    for (const Edge& edge : graph.carried(index)) addRegisterNeeds(index, edge, true);
    for (const Promise& promise : graph.promises(index))
      if (promise.producer == kNone || promise.queue == nodes_[promise.producer].completion)
        needs_.push_back({promise.producer, promise.queue, promise.entryLeft, promise.needsZero});
    if (!region.surroundings.cyclic) addEntryNeeds(index);
    ends.push_back({needs_.size(), hazards_.size(), inputs_.size()});
  }
  std::array<size_t, 3> begin{};
  for (uint32_t index = 0; index < size(); begin = ends[index++]) {
    nodes_[index].needs = std::span(needs_).subspan(begin[0], ends[index][0] - begin[0]);
    nodes_[index].hazards = std::span(hazards_).subspan(begin[1], ends[index][1] - begin[1]);
    nodes_[index].inputs = std::span(inputs_).subspan(begin[2], ends[index][2] - begin[2]);
  }
}

std::unique_ptr<OrderModel> OrderModel::withoutConflicts() const {
  for (uint32_t index = 0; index < size(); ++index)
    if (region_.timings.waysOf(region_.graph.instruction(index).id) > 1)
      return std::make_unique<OrderModel>(region_, wavesInStep_, region_.timings.withoutConflicts());
  return nullptr;
}

void OrderModel::addRegisterNeeds(uint32_t index, const Edge& edge, bool carried) {
  const bool raw = edge.reasons.has(Reason::ReadAfterWrite);
  const bool waw = edge.reasons.has(Reason::WriteAfterWrite);
  const bool war = edge.reasons.has(Reason::WriteAfterRead);
  if (!raw && !waw && !war) return;
  const Instruction& first = region_.graph.instruction(edge.node);
  const Instruction& second = region_.graph.instruction(index);
  const Node& from = nodes_[edge.node];
  const Node& to = nodes_[index];
  const bool fromValu = first.is(Trait::Valu);
  const bool toMemory = to.cost.lane == Lane::Lds || to.cost.lane == Lane::Vmem;
  const auto need = [&](Queue queue, bool zero) { needs_.push_back({edge.node, queue, 0, zero, carried}); };

  const bool inOrderOverwrite = !region_.program.target.has(Feature::SplitCounters) && !raw &&
                                first.is(Trait::Vmem) && second.is(Trait::Vmem);
  if (from.completion != Queue::Count && (raw || waw) && !inOrderOverwrite) {
    need(from.completion, !staysInOrder(first, from.completion, region_.program.target));
  } else if (war && !fromValu) {
    if (from.replayed && to.cost.lane != Lane::Vmem &&
        (!first.isAny({Trait::Async, Trait::Tensor}) || sharesVgpr(second, first)))
      need(Queue::VmemReplay, false);
    if (from.tracksSources && sharesVgpr(second, first)) need(Queue::MemorySources, mixesMemory_);
  }
  if (fromValu && from.tracksSources && toMemory) {
    const bool result = sharesVgpr(first, second);
    if (result || (sharesVgpr(second, first) && region_.rules.policy().disputedRules))
      need(Queue::ValuPipes, result && mixesPipes_);
  }

  if (const int distance =
          hazardDistance(region_.rules, roles_[edge.node].first & roles_[index].second, first, second))
    hazards_.push_back({edge.node, distance});
  if (!raw || !fromValu || !second.is(Trait::Valu) || from.cost.latency.normal <= from.cost.issue.normal)
    return;
  const Operand* sum = second.find(Role::MatrixC);
  const Operand* result = first.find(Role::Result);
  const bool accumulates =
      sum != nullptr && result != nullptr && second.writes(sum->regs) && sum->regs.overlaps(result->regs);
  if (!accumulates) inputs_.push_back(edge.node);
}

void OrderModel::addEntryNeeds(uint32_t index) {
  const Instruction& op = region_.graph.instruction(index);
  const std::span<const Pending> pending = region_.entry.counters().pending();
  if (pending.empty()) return;
  const Footprint footprint(op);
  for (const Pending& old : pending) {
    if (old.duty != Pending::Duty::WriteResult || old.queue > Queue::Tensor ||
        (old.mask & (footprint.reads | footprint.writes)) == 0)
      continue;
    if (op.reads(old.regs) || op.writes(old.regs))
      needs_.push_back({kNone, old.queue, std::min(old.llvmAge, old.sureAge), !old.inOrder});
  }
}

Order OrderModel::writtenOrder() const {
  Order order(size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

int OrderModel::leastMatrixIdle() const {
  const Timings& timings = region_.timings.normal;
  int longest = 0;
  for (const Node& node : nodes_)
    if (node.cost.lane == Lane::Matrix) longest = std::max(longest, node.cost.busy.normal);
  if (longest == 0) return 0;
  int idle = 0;
  for (const Node& node : nodes_) {
    if (node.cost.lane == Lane::Matrix) continue;
    const int start = std::max(timings.issue, node.cost.lane == Lane::Lds ? timings.memoryAfterMatrix : 0);
    const int jump = node.taken || &node == &nodes_.back() ? timings.takenBranch : 0;
    idle += std::max(start + node.cost.issue.normal + jump - longest, 0);
  }
  return idle;
}

int OrderModel::lowerBound() const {
  EnumArray<Lane, int> busy{};
  int issue = region_.surroundings.cyclic ? region_.timings.normal.takenBranch : 0;
  for (const Node& node : nodes_) {
    busy[node.cost.lane] += node.cost.busy.normal;
    issue += node.cost.issue.normal;
  }
  if (!region_.surroundings.cyclic) return issue;  // the units may still be busy at the end
  return std::max({issue, busy[Lane::Matrix] + leastMatrixIdle(), busy[Lane::Lds], busy[Lane::Vmem]});
}

}  // namespace asmopt
