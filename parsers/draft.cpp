#include "parsers/draft.h"

#include <algorithm>

#include "isa/table/opcodes.h"
#include "parsers/language/line_scanner.h"

namespace asmopt {
namespace {

/// The text from the start of an operand on.
std::string_view fromOperand(std::string_view code, int index) {
  lex::takeName(code);
  for (int depth = 0; index > 0 && !code.empty(); code.remove_prefix(1)) {
    const char c = code.front();
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (c == ',' && depth == 0) --index;
  }
  lex::skipSpace(code);
  return code;
}

/// Reads an operand again, for more than `ExpressionValue` holds.
std::optional<AddressOperand> readOperand(std::string_view code, std::string_view& text,
                                          SymbolTable& symbols) {
  symbols.stopRecordingUses();
  const char* start = text.data();
  try {
    const Value value = symbols.readValue(text);
    return AddressOperand{.value = value,
                          .offset = static_cast<uint32_t>(start - code.data()),
                          .length = static_cast<uint32_t>(text.data() - start)};
  } catch (const SyntaxError&) {
    return std::nullopt;
  }
}

/// Tensile adds two constants: a label or a distance, and a correction.
std::optional<AddressOperand> readSum(std::string_view code, SymbolTable& symbols) {
  std::string_view text = fromOperand(code, 1);
  std::optional<AddressOperand> first = readOperand(code, text, symbols);
  lex::accept(text, ',');
  lex::skipSpace(text);
  std::optional<AddressOperand> second = readOperand(code, text, symbols);
  if (!first || !second) return std::nullopt;
  if (!second->value.isConstant()) std::swap(first, second);
  if (!second->value.isConstant()) return std::nullopt;
  first->rest = static_cast<int32_t>(second->value.number);
  return first;
}

}  // namespace

Instruction readInstruction(std::string_view code, Target target, SymbolTable& symbols, FieldStore& store,
                            std::optional<AddressOperand>& address) {
  ParsedInstruction parsed = parseInstruction(code, target, symbols, store);
  Instruction& instruction = parsed.instruction;
  address.reset();
  if (!instruction.isInstruction()) return instruction;

  const bool control = instruction.isAny({Trait::Branch, Trait::Jump, Trait::Call});
  const bool symbolic = !parsed.addressText.empty() && !parsed.address.constant;
  if (symbolic && !control) instruction.signature = mixHash(instruction.signature, parsed.address.hash);

  if (instruction.is(Trait::Prefetch) && instruction.is(Trait::Smem)) {
    const std::string_view mnemonic = mnemonicOf(*instruction.opcode);
    std::string_view text = fromOperand(code, mnemonic.ends_with("pc_rel") ? 0 : 1);
    if (mnemonic.starts_with("s_prefetch_inst") || mnemonic.ends_with("pc_rel")) {
      address = readOperand(code, text, symbols);
      text = fromOperand(code, mnemonic.ends_with("pc_rel") ? 2 : 3);
      const std::optional<AddressOperand> length = readOperand(code, text, symbols);
      instruction.signature = mixHash(std::hash<std::string_view>()(mnemonic),
                                      length ? static_cast<uint64_t>(length->value.number) : 0);
      return instruction;
    }
  }
  if (parsed.addressText.empty() || !(control || symbolic || instruction.is(Trait::Salu))) return instruction;

  const bool readsRegister = std::ranges::any_of(instruction.operands(), &Operand::read);
  if (!control && !readsRegister && mnemonicOf(*instruction.opcode).starts_with("s_add_")) {
    address = readSum(code, symbols);
  } else if (symbolic) {
    std::string_view text = parsed.addressText;
    address = readOperand(code, text, symbols);
  } else {
    address = {.value = {.number = *parsed.address.constant},
               .offset = static_cast<uint32_t>(parsed.addressText.data() - code.data()),
               .length = static_cast<uint32_t>(parsed.addressText.size())};
  }
  return instruction;
}

const AddressOperand* Draft::addressOf(uint32_t statement) const {
  const auto found = std::ranges::lower_bound(addresses, statement, {}, &AddressOperand::statement);
  return found != addresses.end() && found->statement == statement ? &*found : nullptr;
}

uint32_t Draft::positionOf(uint32_t statement) const {
  if (!positionsInTextOrder.empty()) {
    const auto found = std::ranges::lower_bound(positionsInTextOrder, statement, {}, [&](uint32_t position) {
      return program.items[position].statement;
    });
    return found != positionsInTextOrder.end() ? *found : static_cast<uint32_t>(program.items.size());
  }
  const auto found = std::ranges::lower_bound(program.items, statement, {}, &Instruction::statement);
  return static_cast<uint32_t>(found - program.items.begin());
}

void Draft::merge(std::vector<Instruction> more) {
  std::vector<Instruction>& items = program.items;
  size_t kept = items.size();
  const bool intoMore = more.size() > kept;
  if (intoMore) {
    std::swap(items, more);
    kept = items.size();
  }
  items.resize(kept + more.size());
  for (size_t left = more.size(); left > 0;) {
    const uint32_t added = more[left - 1].statement;
    const size_t slot = kept + left - 1;
    const bool keptIsLater = kept > 0 && items[kept - 1].statement + (intoMore ? 0 : 1) > added;
    items[slot] = keptIsLater ? items[--kept] : more[--left];
  }
}

}  // namespace asmopt
