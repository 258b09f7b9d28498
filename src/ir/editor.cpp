#include "ir/editor.h"

#include <fmt/core.h>
#include <ranges>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <utility>

#include "ir/forms/constraints.h"
#include "ir/forms/field_store.h"
#include "ir/forms/spelling.h"
#include "ir/source.h"

namespace asmopt {
namespace {

using Kind = SpelledOperand::Kind;

RegRange withinBank(RegRange regs) {
  if (regs.file() == RegFile::Vgpr) regs.first %= kVgprsPerBank;
  return regs;
}

std::pair<std::string_view, uint32_t> encodingOf(const Instruction& filler) {
  if (filler.is(Trait::Wait)) return encodeWait(filler.waits);
  if (filler.is(Trait::ScalarNop)) return {"s_nop", filler.imm};
  if (filler.is(Trait::SetBanks)) return {"s_set_vgpr_msb", filler.imm};
  if (filler.is(Trait::Clause)) return {"s_clause", filler.imm};
  return {filler.is(Trait::DelayAlu) ? "s_delay_alu" : "v_nop", filler.imm};
}

}  // namespace

Revision newRevision() {
  static std::atomic<uint64_t> latest = 0;
  return Revision{++latest};
}

std::vector<RegRange> spelledRegisters(const Instruction& instruction) {
  std::vector<RegRange> registers;
  // An operand that the text implies can stand between those that it spells.
  auto next = instruction.operands().begin();
  for (const Fields* half = instruction.fields; half != nullptr; half = half->second) {
    for (const SpelledOperand& operand : half->operands) {
      registers.push_back(operand.kind == Kind::Register ? operand.regs : RegRange{});
      if (operand.kind != Kind::Register || operand.regs.file() != RegFile::Vgpr) continue;
      next = std::find_if(next, instruction.operands().end(),
                          [](const Operand& each) { return each.regs.file() == RegFile::Vgpr; });
      if (next != instruction.operands().end()) registers.back().first = next++->regs.first;
    }
  }
  return registers;
}

/// An instruction taken apart, to be changed and put together again.
class Editor::Draft {
 public:
  explicit Draft(std::span<const Spelling> halves) : halves_(halves.begin(), halves.end()) {}
  explicit Draft(const Instruction& instruction) : code_(instruction.fields->code) {
    for (const Fields* half = instruction.fields; half != nullptr; half = half->second)
      halves_.push_back(spellingOf(*half));
    size_t index = 0;
    for (const RegRange regs : spelledRegisters(instruction)) operand(index++)->regs = regs;
  }

  /// Null if there is none. Its registers are physical.
  SpelledOperand* operand(size_t index) {
    for (Spelling& half : halves_) {
      if (index < half.operandCount) return &half.operandStorage.at(index);
      index -= half.operandCount;
    }
    return nullptr;
  }
  Spelling& last() { return halves_.back(); }

  /// What follows from the fields alone. Its `fields` are null if no form fits.
  Instruction assemble(Program& program) {
    std::vector<Spelling> written = halves_;
    for (Spelling& half : written)
      for (SpelledOperand& operand : half.operandStorage) operand.regs = withinBank(operand.regs);
    if (written.size() == 2) choosePairEncoding(written.front(), written.back());
    Instruction instruction;
    if (std::ranges::count(written, nullptr, matchForm) > 0) return instruction;
    for (size_t half = 0; half < written.size(); ++half) {
      const Form& form = *matchForm(written[half]);
      const std::span<const SpelledOperand> operands = halves_[half].operands();
      // As in parsed code, where a branch leads is no part of its signature.
      const bool hasTarget = form.traits.has(Trait::Branch) && !operands.empty();
      applyForm(form, halves_[half], program.target.chip, hasTarget ? &operands.back() : nullptr,
                instruction);
    }
    if (written.size() == 2) orderPairOperands(instruction);
    if (!program.fields) program.fields = std::make_shared<FieldStore>();
    for (const auto& half : std::views::reverse(written))
      instruction.fields = program.fields->keep(half, *matchForm(half), code_, instruction.fields);
    return instruction;
  }

  /// Applies `change`, which may refuse.
  template <typename Change>
  static bool apply(Program& program, Instruction& item, const Change& change) {
    if (!item.isInstruction() || item.pinned || item.fields == nullptr) return false;
    // A distance in words is fixed in those words.
    if (item.target != kNone && program.source->statements[item.statement].kind == StatementKind::Word)
      return false;
    Draft draft(item);
    const Instruction before = Draft(item).assemble(program);
    if (!change(draft)) return false;
    const Instruction after = draft.assemble(program);
    const Chip chip = program.target.chip;
    if (after.fields == nullptr) return false;
    if (const Breaches now = breachesOf(after, chip); !now.empty() && !breachesOf(before, chip).hasAll(now))
      return false;
    // The parser may have put a label's meaning into the signature, and that part stays.
    item.signature += after.signature - before.signature;
    item.traits = after.traits;
    item.opcode = after.opcode;
    item.fields = after.fields;
    item.imm = after.imm;
    item.value = after.value;
    item.sizeBytes = after.sizeBytes;
    item.dwords = after.dwords;
    item.matrixPasses = after.matrixPasses;
    item.matrixCycles = after.matrixCycles;
    item.coexecSlots = after.coexecSlots;
    item.coexecSlotsIsa = after.coexecSlotsIsa;
    item.waits = after.waits;
    item.operandCount = after.operandCount;
    item.operandStorage = after.operandStorage;
    return true;
  }

 private:
  std::vector<Spelling> halves_;
  std::string_view code_;
};

Editor::Version Editor::replaceItems(std::vector<Instruction> items) {
  return {std::exchange(program_.items, std::move(items)), std::exchange(program_.revision, newRevision()),
          program_.analyses};
}

void Editor::restore(Version version) {
  program_.items = std::move(version.items);
  program_.revision = version.revision;
  program_.analyses = std::move(version.analyses);
}

void Editor::pin(uint32_t position) {
  program_.items[position].pinned = true;
  program_.revision = newRevision();
}

void Editor::setLdsClasses(std::span<const LdsClass> classes) {
  bool changesGaps = false;
  for (Instruction& item : program_.items) {
    const LdsClass now = item.id < classes.size() ? classes[item.id] : LdsClass{};
    changesGaps |= std::exchange(item.ldsClass, now).ever != now.ever;
  }
  if (changesGaps) program_.revision = newRevision();
}

Instruction Editor::build(std::string_view mnemonic,
                          std::initializer_list<std::variant<RegRange, int64_t>> operands) {
  Spelling spelling;
  spelling.encodings = takeEncodingSuffix(mnemonic);
  spelling.opcode = findBareOpcode(program_.target.chip, mnemonic);
  for (const auto& given : operands) {
    SpelledOperand& operand = spelling.operandStorage.at(spelling.operandCount++);
    if (const auto* range = std::get_if<RegRange>(&given)) {
      operand.regs = *range;
    } else {
      operand = {.value = std::get<int64_t>(given), .kind = Kind::Integer};
    }
  }
  if (const std::optional<Instruction> instruction = build({&spelling, 1})) return *instruction;
  throw std::logic_error(
      fmt::format("{} has no {} with these operands", chipName(program_.target.chip), mnemonic));
}

std::optional<Instruction> Editor::build(std::span<const Spelling> halves) {
  if (std::ranges::count(halves, nullptr, &Spelling::opcode) > 0) return std::nullopt;
  Instruction instruction = Draft(halves).assemble(program_);
  if (instruction.fields == nullptr || !breachesOf(instruction, program_.target.chip).empty())
    return std::nullopt;
  instruction.id = newId();
  return instruction;
}

std::vector<Instruction> Editor::buildParts(const Instruction& whole, std::span<const Spelling> parts) {
  std::vector<Instruction> built;
  for (const Spelling& spelling : parts) {
    const std::optional<Instruction> part = build({&spelling, 1});
    if (!part) return {};
    built.emplace_back(*part).mode = whole.mode;
  }
  return built;
}

Instruction Editor::buildBranch(std::string_view mnemonic, uint32_t label) {
  Instruction branch = build(mnemonic, {int64_t{0}});
  branch.fields = fieldsOfBranch(branch, label);
  branch.target = label;
  return branch;
}

const Fields* Editor::fieldsOfBranch(const Instruction& branch, uint32_t label) {
  const std::string& name = program_.labels[label].name;
  Spelling spelling = spellingOf(*branch.fields);
  spelling.operandStorage.front() = {.text = name, .kind = Kind::Unresolved};
  return program_.fields->keep(spelling, *branch.fields->form, name);
}

Instruction Editor::buildLabel(std::string_view name) {
  std::string unique(name);
  for (int number = 2; std::ranges::count(program_.labels, unique, &Label::name) > 0; ++number)
    unique = fmt::format("{}{}", name, number);
  program_.labels.push_back({std::move(unique), LabelKind::Target});
  return {
      .id = newId(), .target = static_cast<uint32_t>(program_.labels.size() - 1), .kind = ItemKind::Label};
}

std::optional<Instruction> Editor::renamed(const Instruction& item, std::span<const RegRange> registers) {
  Instruction copy = item;
  if (std::ranges::equal(item.operands(), registers, {}, &Operand::regs)) return copy;
  const bool fits = Draft::apply(program_, copy, [&](Draft& draft) {
    size_t next = 0;
    for (size_t index = 0; SpelledOperand* spelled = draft.operand(index); ++index) {
      if (spelled->kind != Kind::Register) continue;
      while (next < registers.size() && item.operands()[next].regs != spelled->regs) ++next;
      if (next == registers.size()) return false;
      spelled->edited |= withinBank(spelled->regs) != withinBank(registers[next]);
      spelled->regs = registers[next++];
    }
    return true;
  });
  if (!fits || copy.opcode != item.opcode ||
      !std::ranges::equal(copy.operands(), registers, {}, &Operand::regs))
    return std::nullopt;
  return copy;
}

std::vector<Spelling> spellingsOf(const Instruction& instruction) {
  std::vector<Spelling> halves;
  const std::vector<RegRange> registers = spelledRegisters(instruction);
  auto regs = registers.begin();
  for (const Fields* half = instruction.fields; half != nullptr; half = half->second) {
    Spelling& spelling =
        halves.emplace_back(Spelling{half->form->opcode, half->suffix, half->operands.size()});
    for (size_t index = 0; index < half->operands.size(); ++index) {
      spelling.operandStorage.at(index) = half->operands[index];
      spelling.operandStorage.at(index).text = {};
      spelling.operandStorage.at(index).regs = *regs++;
    }
    for (SpelledModifier modifier : half->modifiers) {
      modifier.text = {};
      spelling.modifiers.add(modifier);
    }
  }
  return halves;
}

void Editor::finishFiller(Instruction& filler, std::string note) {
  const auto [mnemonic, immediate] = encodingOf(filler);
  Spelling spelling{findBareOpcode(program_.target.chip, mnemonic)};
  if (!spelling.opcode->forms.front().slots.empty())
    spelling.operandStorage.at(spelling.operandCount++) = {.value = immediate, .kind = Kind::Integer};
  if (!program_.fields) program_.fields = std::make_shared<FieldStore>();
  filler.opcode = spelling.opcode;
  filler.fields = program_.fields->keep(spelling, spelling.opcode->forms.front(), {});
  filler.note = note.empty() ? kNone : addNote(std::move(note));
  if (filler.id == kNone) filler.id = program_.nextId++;
}

uint32_t Editor::addNote(std::string note) {
  program_.notes.push_back(std::move(note));
  return static_cast<uint32_t>(program_.notes.size() - 1);
}

bool Editor::setRegister(Instruction& item, size_t operand, RegRange regs) {
  return Draft::apply(program_, item, [&](Draft& draft) {
    SpelledOperand* changed = draft.operand(operand);
    if (changed == nullptr || changed->kind == Kind::Unresolved) return false;
    changed->edited |= changed->kind != Kind::Register || withinBank(changed->regs) != withinBank(regs);
    changed->kind = Kind::Register;
    changed->regs = regs;
    return true;
  });
}

bool Editor::setConstant(Instruction& item, size_t operand, int64_t value) {
  // The constant of an instruction with a target is a distance, which the printer keeps right.
  return item.target == kNone && Draft::apply(program_, item, [&](Draft& draft) {
           SpelledOperand* changed = draft.operand(operand);
           if (changed == nullptr || changed->kind == Kind::Unresolved) return false;
           *changed = {.text = changed->text, .value = value, .kind = Kind::Integer, .edited = true};
           return true;
         });
}

bool Editor::setModifier(Instruction& item, std::string_view name, uint32_t value) {
  return Draft::apply(program_, item, [&](Draft& draft) {
    Spelling& spelling = draft.last();
    const ModifierInfo* info = findModifier(name, spelling.opcode->encodings, program_.target.chip);
    if (info == nullptr || spelling.modifiers.all().size() == Modifiers::kMost) return false;
    spelling.modifiers.set(*info, value, elementsOf(*info, spelling.opcode->forms.front()));
    return true;
  });
}

void Editor::setReuseHints(uint32_t position, bool reuseA, bool reuseB) {
  program_.items[position].reuseA = reuseA;
  program_.items[position].reuseB = reuseB;
}

bool Editor::setSetting(size_t kernel, Settings Kernel::* list, std::string_view name, int64_t value) {
  Settings& settings = program_.kernels.at(kernel).*list;
  auto setting = std::ranges::find(settings.all, name, &Setting::name);
  if (setting == settings.all.end()) {
    if (settings.end == kNone) return false;
    setting = settings.all.insert(setting, {.name = std::string(name), .statement = settings.end});
  }
  if (setting->value == value) return true;
  setting->value = value;
  setting->edited = true;
  program_.revision = newRevision();
  return true;
}

}  // namespace asmopt
