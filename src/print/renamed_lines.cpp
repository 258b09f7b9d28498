#include "print/renamed_lines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "ir/editor.h"
#include "ir/forms/fields.h"
#include "ir/source.h"

namespace asmopt {

std::string_view bankCommentAt(std::string_view text) {
  const size_t end =
      text.starts_with(" /*v") ? text.find_first_not_of("0123456789[:]", 4) : std::string_view::npos;
  return end != std::string_view::npos && text.substr(end).starts_with("*/") ? text.substr(0, end + 2) : "";
}

std::string withBankComments(std::string_view code, const Instruction& item) {
  std::string text(code);
  const auto isInName = [&text](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = 0; at < text.size(); ++at)
    text.erase(at, bankCommentAt(std::string_view(text).substr(at)).size());
  size_t from = 0;
  for (const RegRange regs : spelledRegisters(item)) {
    if (regs.count == 0 || regs.file() != RegFile::Vgpr) continue;
    const std::string name = registerName({static_cast<Reg>(regs.first % kVgprsPerBank), regs.count});
    size_t at = text.find(name, from);
    while (at != std::string::npos && (isInName(at - 1) || isInName(at + name.size())))
      at = text.find(name, at + 1);
    // An operand that a symbol names gets no comment.
    if (at == std::string::npos) break;
    from = at + name.size();
    if (regs.first >= kVgprsPerBank && text.compare(from, 1, ".") != 0)
      text.insert(from, fmt::format(" /*{}*/", registerName(regs)));
    from = std::min(text.find(',', from), text.find("::", from));
  }
  return text;
}

std::string describeRenaming(std::string_view code, const Fields& original, const Instruction& item) {
  if (item.fields->code.empty()) return "from " + plainCode(code.substr(0, original.code.size()));
  std::vector<std::string_view> names;
  const std::vector<RegRange> physical = spelledRegisters(item);
  auto registers = physical.begin();
  const Fields* old = &original;
  for (const Fields* half = item.fields; half != nullptr; half = half->second, old = old->second) {
    for (size_t index = 0; index < half->operands.size(); ++index) {
      const SpelledOperand& was = old->operands[index];
      const auto end = static_cast<size_t>(was.text.end() - old->code.begin());
      const std::string_view comment = bankCommentAt(code.substr(std::min(end, code.size())));
      const std::string_view name = comment.empty() ? was.text : comment.substr(3, comment.size() - 5);
      const RegRange now = *registers++;
      const bool hasMoved =
          was.regs != half->operands[index].regs || (!comment.empty() && name != registerName(now));
      if (was.kind == SpelledOperand::Kind::Register && hasMoved && std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
  }
  return names.empty() ? "" : fmt::format("was {}", fmt::join(names, ", "));
}

}  // namespace asmopt
