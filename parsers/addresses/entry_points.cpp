#include "parsers/addresses/entry_points.h"

#include "ir/layout.h"
#include "isa/table/opcodes.h"

namespace asmopt {
namespace {

constexpr uint64_t kEntryBytes = 256;

bool preloadsArguments(const Declaration& kernel) {
  const Setting* length = kernel.descriptor.find(".amdhsa_user_sgpr_kernarg_preload_length");
  return length != nullptr && length->value != 0;
}

bool hasDescriptor(const Declaration& kernel) { return kernel.descriptor.end != kNone; }

class EntryFinder {
 public:
  EntryFinder(const Draft& draft, std::span<const uint64_t> addresses)
      : draft_(draft), items_(draft.program.items), addresses_(addresses) {}

  EntryPoints run() {
    uint32_t aligned = 0;  // the first item after the last place whose alignment does not depend on sizes
    bool padded = false;   // padding is all that has come since the last instruction
    for (uint32_t position = 0; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (aligns(item) || !sameStretch(addresses_[aligned], addresses_[position])) aligned = position + 1;
      if (item.kind != ItemKind::Label) {
        if (addresses_[position + 1] != addresses_[position]) padded = isPadding(item);
        continue;
      }
      if (!startsFunction(item)) continue;
      if (padded && addresses_[position] % kEntryBytes == 0 && addresses_[aligned] < addresses_[position]) {
        found_.fixedSpans.emplace_back(aligned, position);
        aligned = position;
      }
      const Declaration& declared = declarationOf(item);
      if (draft_.program.target.has(Feature::PreloadHeader) &&
          (preloadsArguments(declared) || !hasDescriptor(declared)))
        findHeader(position, preloadsArguments(declared));
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool startsFunction(const Instruction& item) const {
    return item.kind == ItemKind::Label && draft_.program.labels[item.target].kind != LabelKind::Passive;
  }
  [[nodiscard]] const Declaration& declarationOf(const Instruction& start) const {
    return draft_.declarations.find(draft_.program.labels[start.target].name)->second;
  }
  [[nodiscard]] bool isKernelAt(uint32_t position) const {
    for (uint32_t at = position; at < items_.size() && addresses_[at] == addresses_[position]; ++at)
      if (startsFunction(items_[at]) && hasDescriptor(declarationOf(items_[at]))) return true;
    return false;
  }
  [[nodiscard]] uint64_t alignmentOf(const Instruction& item) const {
    if (item.kind != ItemKind::Boundary) return 1;
    const auto extent = draft_.source->extents.find(item.statement);
    return extent != draft_.source->extents.end() ? extent->second.alignment : 1;
  }
  [[nodiscard]] bool aligns(const Instruction& item) const { return alignmentOf(item) >= kEntryBytes; }
  static bool isPadding(const Instruction& item) {
    const bool codeEnd = item.is(Trait::End) && mnemonicOf(*item.opcode) == "s_code_end";
    return !item.isInstruction() || item.is(Trait::ScalarNop) || codeEnd;
  }

  /// A listing has no descriptor, so padding to the exact size makes a header too: any after a branch, or a
  /// longer run than a hazard needs. Older compilers write a trap and 63 nops.
  void findHeader(uint32_t kernel, bool preloads) {
    const uint64_t entry = addresses_[kernel] + kEntryBytes;
    uint32_t end = kernel + 1;
    uint32_t lastWork = kNone;
    for (; end < items_.size() && sameStretch(addresses_[end], entry) && addresses_[end] < entry; ++end) {
      const Instruction& item = items_[end];
      if (!isPadding(item)) lastWork = end;
      if (startsFunction(item)) return;
    }
    const bool exact = end < items_.size() && addresses_[end] == entry;
    const bool paddedBranch = exact && lastWork != kNone && lastWork + 1 < end &&
                              items_[lastWork + 1].kind != ItemKind::Label &&
                              items_[lastWork].is(Trait::Branch) && !items_[lastWork].is(Trait::Conditional);
    constexpr uint64_t kLongRunBytes = 32;
    const uint32_t firstPadding = (lastWork == kNone ? kernel : lastWork) + 1;
    const bool paddedLong = exact && entry - addresses_[firstPadding] >= kLongRunBytes;
    // A loop's alignment may end there by chance.
    const bool byChance = exact && alignmentOf(items_[end - 1]) > 1 && !aligns(items_[end - 1]);
    if (!preloads && ((!paddedBranch && !paddedLong) || byChance || isKernelAt(end))) return;
    if (exact) found_.afterPreload.push_back(end);
    // An alignment directive takes up a change in size, as long as it has room.
    constexpr uint64_t kRoomBytes = 64;
    if (!aligns(items_[end - 1]) || entry - addresses_[end - 1] < kRoomBytes)
      found_.fixedSpans.emplace_back(kernel + 1, end - 1);
  }

  const Draft& draft_;
  const std::vector<Instruction>& items_;
  std::span<const uint64_t> addresses_;
  EntryPoints found_;
};

}  // namespace

EntryPoints findEntryPoints(const Draft& draft, std::span<const uint64_t> addresses) {
  return EntryFinder(draft, addresses).run();
}

}  // namespace asmopt
