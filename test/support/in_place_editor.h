#pragma once

#include "ir/editor.h"

namespace asmopt::test {

/// Changes one part of the item at a position.
class InPlaceEditor : public Editor {
 public:
  using Editor::Editor;

  bool changeRegister(uint32_t position, size_t operand, RegRange regs) {
    return change(position, [&](Instruction& item) { return setRegister(item, operand, regs); });
  }
  bool changeConstant(uint32_t position, size_t operand, int64_t value) {
    return change(position, [&](Instruction& item) { return setConstant(item, operand, value); });
  }
  bool changeModifier(uint32_t position, std::string_view name, uint32_t value) {
    return change(position, [&](Instruction& item) { return setModifier(item, name, value); });
  }

 private:
  template <typename Change>
  bool change(uint32_t position, const Change& apply) {
    std::vector<Instruction> items = program().items;
    if (!apply(items.at(position))) return false;
    replaceItems(std::move(items));
    return true;
  }
};

}  // namespace asmopt::test
