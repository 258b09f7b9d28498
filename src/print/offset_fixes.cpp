#include "print/offset_fixes.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/layout.h"

namespace asmopt {
namespace {

bool reaches(int64_t bytes) { return bytes >= 4 * INT16_MIN && bytes <= 4 * INT16_MAX; }

/// Keeps the base, and a `lit()` that fixes the size.
std::string spellLike(std::string_view old, int64_t number) {
  const bool hex = old.find("0x") != std::string_view::npos && number >= 0;
  const std::string digits = hex ? fmt::format("{:#x}", number) : std::to_string(number);
  const bool forced = old.starts_with("lit(") || old.starts_with("lit64(");
  return forced ? fmt::format("{}({})", old.substr(0, old.find('(')), digits) : digits;
}

class Fixer {
 public:
  Fixer(const Program& program, const Placement& placement)
      : program_(program),
        source_(*program.source),
        placement_(placement),
        addresses_(layOut(source_, program.items)),
        labelAddresses_(program.labels.size()),
        oldLabelAddresses_(program.labels.size()) {
    for (uint32_t position = 0; position < program.items.size(); ++position) {
      const Instruction& item = program.items[position];
      if (item.kind == ItemKind::Label) labelAddresses_[item.target] = addresses_[position];
      if (!placement.stays(position)) continue;
      const uint64_t old = placement.originalOf(position)->address;
      if (!source_.offsets.empty()) landmarks_.emplace_back(old, addresses_[position]);
      if (item.kind == ItemKind::Label) oldLabelAddresses_[item.target] = old;
    }
    if (!std::ranges::is_sorted(landmarks_)) std::ranges::sort(landmarks_);
  }

  std::map<uint32_t, TextEdit> run() {
    for (uint32_t position = 0; position < program_.items.size(); ++position) checkReach(position);
    for (const CodeOffset& offset : source_.offsets) {
      const uint32_t holder = placement_.itemAt(source_.originals[offset.holder].statement);
      const uint32_t base = placement_.itemAt(source_.originals[offset.base].statement);
      if (holder == kNone || base == kNone) continue;
      const uint64_t target = offset.kind == OffsetKind::Prefetch
                                  ? prefetched(offset, base)
                                  : labelAddresses_[program_.items[holder].target];
      const auto distance = static_cast<int64_t>(target - endOf(base));
      if (distance != offset.distance) fix(offset, program_.items[holder], distance);
    }
    return std::move(edits_);
  }

 private:
  [[nodiscard]] uint64_t endOf(uint32_t position) const {
    return addresses_[position] + program_.items[position].sizeBytes;
  }

  void checkReach(uint32_t position) const {
    const Instruction& item = program_.items[position];
    const Original* original = placement_.originalOf(position);
    if (!item.isAny({Trait::Branch, Trait::Call}) || item.target == kNone || original == nullptr) return;
    const uint64_t target = labelAddresses_[item.target];
    const auto before =
        static_cast<int64_t>(oldLabelAddresses_[item.target] - original->address - item.sizeBytes);
    if (!sameStretch(target, addresses_[position]) || !reaches(before)) return;
    if (reaches(static_cast<int64_t>(target - endOf(position)))) return;
    throw InputError(
        "the inserted code would put this branch's target out of its reach of 128 KB; make it a "
        "long branch with s_getpc and s_setpc, or put its span between `asm-opt: off` and `on`",
        locate(program_, item.statement));
  }

  /// A prefetch names no instruction, so its address shifts with the last line before it that stayed.
  [[nodiscard]] uint64_t prefetched(const CodeOffset& offset, uint32_t base) const {
    const uint64_t oldEnd = source_.originals[offset.base].address + program_.items[base].sizeBytes;
    const uint64_t old = oldEnd + static_cast<uint64_t>(offset.distance);
    const auto after = std::ranges::upper_bound(landmarks_, std::pair(old, UINT64_MAX));
    if (offset.distance == 0 || after == landmarks_.begin() || !sameStretch(after[-1].first, old))
      return endOf(base) + static_cast<uint64_t>(offset.distance);
    return after[-1].second + (old - after[-1].first);
  }

  void fix(const CodeOffset& offset, const Instruction& holder, int64_t distance) {
    const bool branch = offset.kind == OffsetKind::BranchDwords;
    int64_t number = branch ? distance / 4
                            : (offset.kind == OffsetKind::NegatedBytes ? -distance : distance) - offset.rest;
    const Statement& statement = source_.statements[holder.statement];
    if (statement.kind == StatementKind::Word) {
      uint32_t index = holder.statement + (branch ? 0 : 1);
      while (source_.statements[index].kind != StatementKind::Word) ++index;
      const uint32_t mask = branch ? 0xFFFF : offset.kind == OffsetKind::Prefetch ? 0xFFFFFF : UINT32_MAX;
      const uint32_t word = (source_.wordAt(index) & ~mask) | (static_cast<uint32_t>(number) & mask);
      edits_[index] = editWord(source_.statements[index], word);
      return;
    }
    const std::string_view old = statement.text().substr(offset.offset, offset.length);
    if (branch && !old.starts_with('-')) number &= 0xFFFF;
    constexpr int64_t kLargestInline = 64;
    if (!branch && offset.kind != OffsetKind::Prefetch && number >= -kLargestInline &&
        number <= kLargestInline) {
      throw InputError(
          "this distance would become an inline constant and change size; use a label, or put its "
          "span between `asm-opt: off` and `on`",
          locate(program_, holder.statement));
    }
    edits_[holder.statement] = {offset.offset, offset.length, spellLike(old, number)};
  }

  const Program& program_;
  const Source& source_;
  const Placement& placement_;
  std::vector<uint64_t> addresses_;
  std::vector<uint64_t> labelAddresses_;
  std::vector<uint64_t> oldLabelAddresses_;
  std::vector<std::pair<uint64_t, uint64_t>> landmarks_;  // old and new addresses
  std::map<uint32_t, TextEdit> edits_;
};

}  // namespace

TextEdit editWord(const Statement& word, uint32_t value) {
  const bool lower = word.code().find_first_of("abcdef") != std::string_view::npos;
  return {word.codeBegin, word.codeEnd - word.codeBegin,
          lower ? fmt::format("0x{:08x}", value) : fmt::format("0x{:08X}", value)};
}

std::map<uint32_t, TextEdit> fixOffsets(const Program& program, const Placement& placement) {
  return Fixer(program, placement).run();
}

}  // namespace asmopt
