#include "rewrite/loops/trip_graph.h"

#include <map>

#include "analysis/hardware/hazard_state.h"
#include "analysis/hardware/queue_model.h"
#include "isa/table/opcode_table.h"
#include "isa/table/relatives.h"
#include "rewrite/loops/groups.h"
#include "rewrite/loops/memory_order.h"

namespace asmopt::loops {
namespace {

using Link = TripGraph::Link;

OpKind kindOf(const Instruction& item, const Cost& cost) {
  switch (cost.lane) {
    case Lane::Matrix: return OpKind::Matrix;
    case Lane::Valu: return cost.waitsForMatrix ? OpKind::Packed : OpKind::Valu;
    case Lane::Lds: return item.is(Trait::Store) ? OpKind::LdsWrite : OpKind::LdsRead;
    case Lane::Vmem: return OpKind::Memory;
    default: return OpKind::Scalar;
  }
}

Pressure sizeOf(const Group& group) {
  if (!group.files.hasAny({RegFile::Vgpr, RegFile::Agpr})) return {};
  return {1, group.files.has(RegFile::Agpr) ? 0 : 1};
}

/// The hazard between two operations if they shared no register but through their slots.
int hazardBetween(const LoopBody& body, const RuleSet& rules, uint32_t from, uint32_t to) {
  std::array<Instruction, 2> pair{*body.op(from).item, *body.op(to).item};
  std::map<uint32_t, int> starts;
  std::array<int, 2> next{reg::kVgpr0, reg::kSgpr0};
  for (const size_t side : {0, 1}) {
    const std::vector<Port>& ports = body.ports[side == 0 ? from : to];
    for (size_t at = 0; at < ports.size(); ++at) {
      const Value& value = body.values[ports[at].firstValue()];
      const Group& group = body.groups[value.group];
      RegRange& regs = pair.at(side).operands()[at].regs;
      if (!regs.isVector() && regs.file() != RegFile::Sgpr) continue;
      int& free = next.at(regs.isVector() ? 0 : 1);
      const auto [start, isNew] = starts.try_emplace(value.group, free);
      if (isNew) free += group.width;
      const int file = regs.file() == RegFile::Agpr && !group.files.has(RegFile::Vgpr) ? reg::kAgpr0 : 0;
      regs.first =
          static_cast<Reg>(std::min(start->second + value.offset + file,
                                    regs.isVector() ? reg::kSgpr0 - regs.count : reg::kVccLo - regs.count));
    }
  }
  const RowSet starting = rules.rolesOf(pair.front(), Footprint(pair.front())).first;
  return hazardDistance(rules, starting & rules.rolesOf(pair.back(), Footprint(pair.back())).second,
                        pair.front(), pair.back());
}

Link& linkTo(std::vector<Link>& links, uint32_t node, uint8_t trips) {
  const auto found =
      std::ranges::find_if(links, [&](const Link& link) { return link.node == node && link.trips == trips; });
  return found != links.end() ? *found : links.emplace_back(Link{node, trips});
}

void addLinks(TripGraph& graph, const LoopBody& body, const RuleSet& rules, std::span<const Dependence> edges,
              const std::vector<uint32_t>& nodeOf) {
  for (const Dependence& edge : edges) {
    const TripGraph::Node& from = graph.nodes[nodeOf[edge.from]];
    const Instruction& consumer = *body.op(edge.to).item;
    Link& link = linkTo(graph.nodes[nodeOf[edge.to]].before, nodeOf[edge.from], edge.trips);
    link.onCompletion |= edge.onCompletion || (edge.onResult && from.queue != Queue::Count);
    const bool bothMatrix = from.kind == OpKind::Matrix && consumer.is(Trait::Matrix);
    link.stalls |=
        edge.onResult && body.op(edge.from).item->is(Trait::Valu) && consumer.is(Trait::Valu) && !bothMatrix;
    if (link.slots == 0 && (from.queue == Queue::Count || !edge.onResult))
      link.slots = static_cast<uint8_t>(hazardBetween(body, rules, edge.from, edge.to));
  }
  // A span starts only once all of it can run.
  for (uint32_t node = 0, leader = 0; node < graph.size(); ++node) {
    if (!graph.nodes[node].glued) leader = node;
    for (const Link& link : leader != node ? graph.nodes[node].before : std::vector<Link>())
      if (link.node < leader || link.trips > 0) linkTo(graph.nodes[leader].before, link.node, link.trips);
  }
  for (uint32_t node = 0; node < graph.size(); ++node)
    for (Link link : graph.nodes[node].before)
      graph.nodes[std::exchange(link.node, node)].after.push_back(link);
}

void addParcels(TripGraph& graph, const LoopBody& body, const std::vector<uint32_t>& nodeOf) {
  using Readers = std::vector<std::pair<uint32_t, uint8_t>>;
  std::vector<Readers> readers(body.values.size());
  for (uint32_t node = 0; node < graph.size(); ++node)
    for (const Port& port : body.ports[graph.nodes[node].op])
      for (const Ref ref : port.reads)
        if (std::ranges::count(readers[ref.value], std::pair(node, ref.tripsAgo)) == 0)
          readers[ref.value].emplace_back(node, ref.tripsAgo);
  std::vector<bool> leaves(body.values.size());
  for (const Exit& exit : body.exits) leaves[exit.ref.value] = true;

  std::map<std::pair<uint32_t, Readers>, Pressure> sizes;
  for (uint32_t value = 0; value < body.values.size(); ++value) {
    if (body.values[value].group == kNone) continue;
    const Pressure size = sizeOf(body.groups[body.values[value].group]);
    if (body.isInvariant(value) && (leaves[value] || !readers[value].empty())) graph.invariants += size;
    if (!body.isInvariant(value) && !readers[value].empty() && size.all > 0)
      sizes[{nodeOf[body.values[value].op], readers[value]}] += size;
  }
  for (const auto& [key, size] : sizes) {
    TripGraph::Parcel& parcel = graph.parcels.emplace_back(TripGraph::Parcel{key.first, size});
    graph.nodes[parcel.node].born += size;
    graph.nodes[parcel.node].growth += size;
    if (key.second.size() == 1) graph.nodes[key.second.front().first].growth -= size;
    for (const auto& [node, trips] : key.second) {
      parcel.readers.push_back({node, trips});
      graph.nodes[node].parcels.emplace_back(graph.parcels.size() - 1, trips);
    }
  }
}

}  // namespace

TripGraph::TripGraph(const LoopBody& body, const Program& program, const RuleSet& rules,
                     const TimingProfiles& profiles, int sharers)
    : target(program.target), timings(profiles) {
  const std::vector<Dependence> edges = findDependences(body).value_or(std::vector<Dependence>());
  std::vector<uint32_t> nodeOf(body.size(), kNone);
  EnumArray<Lane, int> busy{};
  int issue = timings.normal.takenBranch;
  int pairable = 0;
  for (const uint32_t op : orderWithinTrip(body, edges).value_or(std::vector<uint32_t>())) {
    const Instruction& item = *body.op(op).item;
    nodeOf[op] = size();
    Node node{.op = op, .cost = costOf(item, program, timings), .queue = queueOf(item, target)};
    if (node.cost.lane != Lane::Scalar) node.cost.busy = node.cost.busy * sharers;
    if (node.cost.lane == Lane::Valu) node.cost.issue = node.cost.busy;
    node.kind = kindOf(item, node.cost);
    node.inOrder = node.queue == Queue::Count || countsInOrder(item, node.queue, target);
    node.fillsSlot = hazardSlotsOf(item, target) > 0;
    node.inSpan = body.op(op).span != kNone;
    node.glued = node.inSpan && op > 0 && body.op(op - 1).span == body.op(op).span;
    if (body.op(op).isRare && node.glued) node.cost = {};
    ++counts[node.kind];
    busy[node.cost.lane] += node.cost.busy.normal;
    issue += node.cost.issue.normal;
    if (item.is(Trait::Valu) && findBareOpcode(target.chip, asDual(item.opcode->mnemonic)) != nullptr)
      pairable += node.cost.issue.normal;
    nodes.push_back(std::move(node));
  }
  pairedBound = std::max({issue - pairable / 2, busy[Lane::Matrix], busy[Lane::Lds], busy[Lane::Vmem]});
  bound = std::max(issue, pairedBound);
  addLinks(*this, body, rules, edges, nodeOf);
  addParcels(*this, body, nodeOf);
  Schedule written{std::vector<uint32_t>(size()), std::vector<uint8_t>(size())};
  for (uint32_t node = 0; node < size(); ++node) written.order[node] = node;
  switchesBanks = target.has(Feature::VgprBanks) && pressureOf(*this, written).all > kVgprsPerBank * 3 / 4;
}

Pressure pressureOf(const TripGraph& graph, const Schedule& schedule) {
  const uint32_t count = graph.size();
  std::vector<uint32_t> times(count);
  for (uint32_t at = 0; at < count; ++at)
    times[schedule.order[at]] = at + count * schedule.stages[schedule.order[at]];
  std::vector<Pressure> changes(count);
  Pressure live = graph.invariants;
  for (const TripGraph::Parcel& parcel : graph.parcels) {
    const uint32_t birth = times[parcel.node];
    uint32_t death = birth;
    for (const Link& reader : parcel.readers)
      death = std::max(death, times[reader.node] + count * reader.trips);
    changes[birth % count] += parcel.size;
    changes[death % count] -= parcel.size;
    if (death / count != birth / count) live += parcel.size;
  }
  Pressure peak = live;
  for (const Pressure change : changes) {
    live += change;
    peak = {std::max(peak.all, live.all), std::max(peak.vgprOnly, live.vgprOnly)};
  }
  return peak;
}

}  // namespace asmopt::loops
