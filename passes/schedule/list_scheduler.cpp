// A backward pass gives each node its urgency: the time from its issue to the end, with the units it
// competes for taken into account. A forward pass then issues the most urgent node that is ready, and fills
// its stalls with less urgent ones. In a loop both passes see the neighbouring trip.
#include "passes/schedule/list_scheduler.h"

#include <algorithm>
#include <queue>

namespace asmopt {
namespace {

constexpr int kWhole = 16;

int blend(Cycles cycles, int slowShare) {
  return cycles.normal + (cycles.slow - cycles.normal) * slowShare / kWhole;
}

/// The least time from the issue of a node to the end, as far as the next trip or later code demands it.
std::vector<int> urgencyAtEnd(const OrderModel& model, const OrderRun& run, const Strategy& strategy) {
  std::vector<int> urgency(model.size());
  for (uint32_t index = 0; index < model.size(); ++index) {
    const OrderModel::Node& node = model.node(index);
    if (!model.region().surroundings.cyclic && node.completion != Queue::Count)
      urgency[index] = blend(node.cost.latency, strategy.slowShare);
    for (const OrderModel::Need& need : node.needs) {
      if (!need.carried || need.queue > Queue::Tensor) continue;
      const int latency = blend(model.node(need.producer).cost.latency, strategy.slowShare);
      urgency[need.producer] = std::max(urgency[need.producer], latency - run.issuedAt(index));
    }
  }
  return urgency;
}

std::vector<int> planBackward(const OrderModel& model, const OrderRun& run, const Strategy& strategy,
                              Random& random) {
  const DependenceGraph& graph = model.region().graph;
  const int slot = model.region().timings.normal.issue;
  const int end = run.issuedAt(model.size() - 1);
  std::vector<int> urgency = urgencyAtEnd(model, run, strategy);
  std::vector<uint32_t> waiting(model.size());
  for (uint32_t index = 0; index < model.size(); ++index)
    waiting[index] = static_cast<uint32_t>(graph.successors(index).size());

  std::priority_queue<std::pair<int, uint32_t>> ready;
  ready.emplace(0, model.size() - 1);
  EnumArray<Lane, int> unitTaken{};
  int issueTaken = 0;
  while (!ready.empty()) {
    const uint32_t index = ready.top().second;
    ready.pop();
    const OrderModel::Node& node = model.node(index);
    issueTaken += node.cost.issue.normal * strategy.issueShare;
    int& own = urgency[index];
    own = std::max(own, issueTaken / kWhole);
    if (node.cost.lane != Lane::Scalar)
      unitTaken[node.cost.lane] = own = std::max(own, unitTaken[node.cost.lane] + node.cost.busy.normal);

    const auto precedes = [&](uint32_t producer, int cycles) {
      urgency[producer] = std::max(urgency[producer], own + cycles);
    };
    for (const OrderModel::Need& need : node.needs) {
      if (need.producer == kNone || need.carried) continue;
      const Cost& cost = model.node(need.producer).cost;
      precedes(need.producer, slot + (need.queue <= Queue::Tensor ? blend(cost.latency, strategy.slowShare)
                                                                  : cost.busy.normal));
    }
    for (const OrderModel::Hazard& hazard : node.hazards)
      if (hazard.producer < index) precedes(hazard.producer, (hazard.distance + 1) * slot);
    for (const uint32_t input : node.inputs)
      if (input < index) precedes(input, model.node(input).cost.latency.normal);
    for (const Edge& edge : graph.predecessors(index)) {
      precedes(edge.node, model.node(edge.node).cost.issue.normal);
      if (--waiting[edge.node] != 0) continue;
      const int noise = strategy.noise == 0 ? 0 : random.between(0, strategy.noise * slot * kWhole);
      ready.emplace(noise - urgency[edge.node] * strategy.pathShare -
                        (end - run.issuedAt(edge.node)) * (kWhole - strategy.pathShare),
                    edge.node);
    }
  }
  for (uint32_t index = 0; index < model.size(); ++index) {
    const Lane lane = model.node(index).cost.lane;
    urgency[index] += slot * (lane == Lane::Matrix                      ? strategy.matrixBoost
                              : lane == Lane::Lds || lane == Lane::Vmem ? strategy.memoryBoost
                                                                        : 0);
  }
  return urgency;
}

/// `ready` is sorted by falling urgency. Returns a position in it.
size_t choose(const OrderRun& run, const std::vector<uint32_t>& ready, const std::vector<int>& urgency,
              const Strategy& strategy, int slot) {
  size_t best = 0;
  OrderRun::Outlook chosen = run.outlook(ready.front());
  const size_t considered = std::min<size_t>(ready.size(), strategy.lookAhead);
  for (size_t at = 1; at < considered; ++at) {
    const bool avoidSwitch =
        chosen.switchesBanks && urgency[ready[at]] + strategy.bankWindow * slot >= urgency[ready[best]];
    if (chosen.startBy <= run.now() && !avoidSwitch) break;
    const OrderRun::Outlook other = run.outlook(ready[at]);
    const bool fillsStall =
        other.startBy < chosen.startBy && other.end <= chosen.startBy + strategy.tolerance * slot;
    if (!fillsStall && !(avoidSwitch && !other.switchesBanks && other.startBy <= chosen.startBy)) continue;
    best = at;
    chosen = other;
  }
  return best;
}

}  // namespace

Strategy Strategy::drawn(Random& random) {
  const auto scale = [&random](int most) { return (1 << random.between(0, most)) - 1; };
  return {.pathShare = random.between(0, kWhole),
          .slowShare = random.between(0, kWhole),
          .issueShare = random.between(0, kWhole),
          .matrixBoost = scale(10),
          .memoryBoost = scale(9),
          .bankWindow = scale(8),
          .tolerance = random.between(0, 3),
          .noise = random.below(2) == 0 ? 0 : scale(5)};
}

Order listSchedule(const OrderModel& model, OrderRun& run, const Order& previous, const Strategy& strategy,
                   Random& random) {
  const DependenceGraph& graph = model.region().graph;
  run.reset();
  run.runTrip(previous);
  const std::vector<int> urgency = planBackward(model, run, strategy, random);
  if (!model.region().surroundings.cyclic) run.reset();

  std::vector<uint32_t> waiting(model.size());
  std::vector<uint32_t> ready;
  const auto release = [&](uint32_t index) {
    const auto rank = [&urgency](uint32_t node) { return std::pair(-urgency[node], node); };
    ready.insert(std::ranges::upper_bound(ready, rank(index), {}, rank), index);
  };
  for (uint32_t index = 0; index < model.size(); ++index) {
    waiting[index] = static_cast<uint32_t>(graph.predecessors(index).size());
    if (waiting[index] == 0) release(index);
  }
  Order order;
  order.reserve(model.size());
  while (!ready.empty()) {
    const auto next = ready.begin() + static_cast<ptrdiff_t>(choose(run, ready, urgency, strategy,
                                                                    model.region().timings.normal.issue));
    order.push_back(*next);
    ready.erase(next);
    run.place(order.back());
    for (const Edge& edge : graph.successors(order.back()))
      if (--waiting[edge.node] == 0) release(edge.node);
  }
  return order;
}

}  // namespace asmopt
