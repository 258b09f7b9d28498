// Generated kernels repeat most of their lines, and a result repeats nearly all of its input.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/forms/field_store.h"
#include "parsers/draft.h"

namespace asmopt {

/// Remembers what the text of an instruction was read as. An answer is used again only for the same text on
/// the same chip, and only while every name in that text has the same value.
class InstructionCache {
 public:
  /// As `readInstruction`. The result lasts until the next call.
  const Instruction& read(std::string_view code, Target target, SymbolTable& symbols,
                          std::optional<AddressOperand>& address);

  /// It holds the fields of all that `read` returns.
  [[nodiscard]] const std::shared_ptr<FieldStore>& store() const { return store_; }

 private:
  struct Entry {
    Instruction instruction;
    std::optional<AddressOperand> address;
    std::vector<NamedConstant> constants;
  };

  Target target_;
  std::shared_ptr<FieldStore> store_ = std::make_shared<FieldStore>();
  std::unordered_map<std::string_view, Entry> entries_;
  Instruction latest_;
};

}  // namespace asmopt
