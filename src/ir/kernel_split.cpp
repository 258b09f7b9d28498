#include "ir/kernel_split.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "ir/cfg.h"
#include "ir/editor.h"
#include "ir/forms/field_store.h"
#include "ir/source.h"

namespace asmopt {
namespace {

bool namesLabel(const Instruction& item) { return item.target != kNone && item.kind != ItemKind::Exchange; }

bool isCode(const Instruction& item) { return item.isWork() || item.kind == ItemKind::Opaque; }

/// By block: how many more links between blocks span its start than that of the block before.
std::vector<int> findLinkCounts(const Program& file, const Cfg& cfg) {
  std::vector<int> links(cfg.blocks.size() + 1);
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const auto link = [&](uint32_t other) {
      if (other == kNone) return;
      ++links[std::min(index, other) + 1];
      --links[std::max(index, other) + 1];
    };
    const Block& block = cfg.blocks[index];
    const std::span<const Instruction> items = itemsOf(file, block);
    // The padding and directives after one kernel run into the next.
    const bool isPadding = !block.reached && !items.back().endsBlock() && std::ranges::none_of(items, isCode);
    for (const uint32_t next : block.successors)
      if (!isPadding) link(next);
    if (block.callees != kNone && cfg.subroutines[block.callees].callers.front() == index) {
      std::ranges::for_each(cfg.subroutines[block.callees].entries, link);
      link(cfg.subroutines[block.callees].callers.back());
    }
    // A label with no text has no name to be compared by.
    for (const Instruction& item : items)
      if (namesLabel(item) && file.labels[item.target].madeUp) link(cfg.blockOfLabel[item.target]);
  }
  return links;
}

Program cutOut(const Program& file, uint32_t begin, uint32_t end) {
  Program kernel{.target = file.target,
                 .source = file.source,
                 .fields = std::make_shared<FieldStore>(),
                 .origin = {begin, end - begin},
                 .revision = newRevision(),
                 .items = {file.items.begin() + begin, file.items.begin() + end},
                 .hasStrayDescriptor = file.hasStrayDescriptor,
                 .launch = file.launch,
                 .nextId = end - begin};
  kernel.fields->keepAlive(file.fields);
  std::vector<uint32_t>& labels = kernel.origin.labels;
  for (const Instruction& item : kernel.items)
    if (namesLabel(item)) labels.push_back(item.target);
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  for (const uint32_t label : labels) kernel.labels.push_back(file.labels[label]);
  const auto local = [&labels](uint32_t label) {
    return static_cast<uint32_t>(std::ranges::lower_bound(labels, label) - labels.begin());
  };

  std::map<uint32_t, uint32_t> sets;
  for (Instruction& item : kernel.items) {
    for (auto [rule, last] = file.allowedRules.equal_range(item.id); rule != last; ++rule)
      kernel.allowedRules.emplace(item.id - begin, rule->second);
    if (const auto targets = file.computedTargets.find(item.id); targets != file.computedTargets.end()) {
      const auto [set, isNew] = sets.try_emplace(targets->second, sets.size());
      if (isNew) kernel.targetSets.push_back(file.targetSets[set->first]);
      kernel.computedTargets.emplace(item.id - begin, set->second);
    }
    if (item.kind == ItemKind::Label)
      for (const Kernel& own : std::ranges::equal_range(file.kernels, item.target, {}, &Kernel::label))
        kernel.kernels.emplace_back(own).label = local(own.label);
    if (item.kind == ItemKind::Exchange) {
      kernel.exchanges.push_back(file.exchanges[item.target]);
      item.target = static_cast<uint32_t>(kernel.exchanges.size() - 1);
    }
    if (namesLabel(item)) item.target = local(item.target);
    item.id -= begin;
  }
  std::ranges::sort(kernel.kernels, {}, &Kernel::label);
  for (std::vector<uint32_t>& set : kernel.targetSets) {
    std::erase_if(set, [&labels](uint32_t label) { return !std::ranges::binary_search(labels, label); });
    std::ranges::transform(set, set.begin(), local);
  }
  return kernel;
}

}  // namespace

std::vector<uint32_t> findKernelStarts(const Program& file) {
  std::vector<uint32_t> starts{0};
  if (file.kernels.size() < 2 || file.source->reordered) return starts;
  const Cfg& cfg = cfgOf(file);
  const std::vector<int> links = findLinkCounts(file, cfg);
  int spanning = 0;
  bool hasCode = false;
  for (uint32_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    spanning += links[index];
    if (block.function == index && spanning == 0 && std::exchange(hasCode, false))
      starts.push_back(block.begin);
    hasCode = hasCode || std::ranges::any_of(itemsOf(file, block), isCode);
  }
  return starts;
}

std::vector<Program> splitIntoKernels(Program& file, std::span<const uint32_t> starts) {
  std::vector<Program> kernels;
  for (size_t index = 0; starts.size() > 1 && index < starts.size(); ++index)
    kernels.push_back(
        cutOut(file, starts[index],
               index + 1 < starts.size() ? starts[index + 1] : static_cast<uint32_t>(file.items.size())));
  std::vector<Instruction> items = std::exchange(file.items, {});
  if (kernels.empty()) {
    kernels.emplace_back(file).items = std::move(items);
    kernels.back().skipped.clear();
  }
  file.analyses = {};
  return kernels;
}

Program joinKernels(const Program& file, std::span<const Program* const> kernels) {
  Program joined = file;
  joined.revision = newRevision();
  joined.fields = std::make_shared<FieldStore>();
  joined.items.reserve(file.nextId + file.nextId / 8);
  std::unordered_set<std::string> names;
  for (const Label& label : file.labels) names.insert(label.name);
  for (const Program* kernel : kernels) {
    joined.fields->keepAlive(kernel->fields);
    std::vector<uint32_t> labels = kernel->origin.labels;
    for (Label label : std::span(kernel->labels).subspan(labels.size())) {
      const std::string wanted = label.name;
      for (int number = 2; !names.insert(label.name).second; ++number)
        label.name = wanted + std::to_string(number);
      labels.push_back(static_cast<uint32_t>(joined.labels.size()));
      joined.labels.push_back(std::move(label));
    }
    for (Instruction item : kernel->items) {
      item.id +=
          item.id < kernel->origin.items ? kernel->origin.firstId : joined.nextId - kernel->origin.items;
      if (item.note != kNone) item.note += static_cast<uint32_t>(joined.notes.size());
      if (namesLabel(item)) {
        const std::string& name = kernel->labels[item.target].name;
        item.target = labels[item.target];
        if (item.is(Trait::Branch) && joined.labels[item.target].name != name)
          item.fields = Editor(joined).fieldsOfBranch(item, item.target);
      }
      joined.items.push_back(item);
    }
    joined.nextId += kernel->nextId - kernel->origin.items;
    joined.notes.insert(joined.notes.end(), kernel->notes.begin(), kernel->notes.end());
    for (Kernel own : kernel->kernels) {
      own.label = labels[own.label];
      *std::ranges::lower_bound(joined.kernels, own.label, {}, &Kernel::label) = own;
    }
  }
  return joined;
}

}  // namespace asmopt
