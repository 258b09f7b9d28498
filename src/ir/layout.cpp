#include "ir/layout.h"

#include <map>

namespace asmopt {

std::vector<uint64_t> layOut(const Source& source, std::span<const Instruction> items) {
  struct Cursor {
    uint64_t address = 0;
    bool fromSectionStart = true;  // alignment has a known size only then
  };
  constexpr uint64_t kLargestExtent = uint64_t{1} << 32;
  uint64_t stretches = 0;
  // Starting in the middle keeps an address before a stretch's start apart from the stretch before.
  const auto newStretch = [&] { return (++stretches << kStretchShift) + (kLargestExtent << 4); };

  std::map<uint32_t, Cursor> sections;
  Cursor* cursor = &(sections[0] = {newStretch()});
  std::vector<uint64_t> addresses;
  addresses.reserve(items.size() + 1);
  for (const Instruction& item : items) {
    addresses.push_back(cursor->address);
    const bool plain = item.isInstruction() || item.kind == ItemKind::Label;
    const auto found = plain ? source.extents.end() : source.extents.find(item.statement);
    if (found == source.extents.end()) {
      cursor->address += item.sizeBytes;
      continue;
    }
    const Extent& extent = found->second;
    if (extent.section != kNone) {
      cursor = &sections.try_emplace(extent.section, Cursor{newStretch()}).first->second;
    } else if (extent.bytes >= kLargestExtent || (extent.alignment > 4 && !cursor->fromSectionStart)) {
      *cursor = {newStretch(), false};
    } else {
      const uint64_t padding = (extent.alignment - cursor->address % extent.alignment) % extent.alignment;
      cursor->address += extent.bytes + (padding <= extent.maxPadding ? padding : 0);
    }
  }
  addresses.push_back(cursor->address);
  return addresses;
}

bool isAlignment(const Program& program, const Instruction& item) {
  return item.kind == ItemKind::Boundary && codeText(program, item).find("align") != std::string::npos;
}

}  // namespace asmopt
