// The one way to change a parsed program. Each change to the code gives the program a new revision, so no
// cached analysis can outlive what it describes. The printer turns the changes into edits of the text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/program.h"

namespace asmopt {

struct Spelling;

class Editor {
 public:
  explicit Editor(Program& program) : program_(program) {}

  [[nodiscard]] const Program& program() const { return program_; }

  struct Version {
    std::vector<Instruction> items;
    Revision revision;
    AnalysisCache analyses;
  };
  /// Moves, inserts and removes items. Returns the list as it was, for `restore`.
  Version replaceItems(std::vector<Instruction> items);
  void restore(Version version);
  void pin(uint32_t position);
  /// `classes` is by item id. Only those that last beyond a block make a new revision.
  void setLdsClasses(std::span<const LdsClass> classes);

  /// A new instruction for such a list, with all that the parser would fill in. Registers are physical. The
  /// caller sets `mode` and `banks`.
  Instruction build(std::string_view mnemonic,
                    std::initializer_list<std::variant<RegRange, int64_t>> operands);
  /// The same from one spelling, or from the two of a dual-issue pair. Nothing if no form fits, or if
  /// the operands break its constraints.
  std::optional<Instruction> build(std::span<const Spelling> halves);
  /// One instruction for each spelling, in the mode of `whole`. Empty if any cannot be built.
  std::vector<Instruction> buildParts(const Instruction& whole, std::span<const Spelling> parts);
  /// A branch to a label, by the mnemonic.
  Instruction buildBranch(std::string_view mnemonic, uint32_t label);
  const Fields* fieldsOfBranch(const Instruction& branch, uint32_t label);
  /// The item of a new label that branches go to. The name gets a number if the file has it already.
  Instruction buildLabel(std::string_view name);
  /// A copy of `item` with other registers, one range for each of its `operands()`. Nothing if its
  /// encoding does not take them.
  std::optional<Instruction> renamed(const Instruction& item, std::span<const RegRange> registers);
  /// For a second item that comes from the same line.
  uint32_t newId() { return program_.nextId++; }
  /// Makes a filler fit for such a list: gives it the fields that its `waits` or `imm` call for, its note,
  /// and an id if it has none.
  void finishFiller(Instruction& filler, std::string note);
  /// For `Instruction::note`.
  uint32_t addNote(std::string note);

  // These change one part of an instruction for such a list, and the rest of its line stays. They return
  // false, and change nothing, if it is pinned or no encoding has the result within its constraints.
  // `operand` counts those in the text, through both halves of a pair.

  /// `regs` is physical. The caller sees to it that a VGPR's bank is selected.
  [[nodiscard]] bool setRegister(Instruction& item, size_t operand, RegRange regs);
  [[nodiscard]] bool setConstant(Instruction& item, size_t operand, int64_t value);
  [[nodiscard]] bool setModifier(Instruction& item, std::string_view name, uint32_t value);

  /// By position. The program's own analyses do not read facts, so it keeps its revision.
  void setFacts(std::span<const Facts> facts) {
    for (size_t at = 0; at < facts.size(); ++at) program_.items[at].facts = facts[at];
  }

  // No analysis reads notes or reuse hints, so these keep the revision.
  void setNote(uint32_t position, std::string note) {
    program_.items[position].note = addNote(std::move(note));
  }
  void setReuseHints(uint32_t position, bool reuseA, bool reuseB);

  /// `list` is `&Kernel::descriptor`, `metadata` or `resources`. Only an `.amdhsa_kernel` block can gain a
  /// setting; for others that are missing it returns false.
  [[nodiscard]] bool setSetting(size_t kernel, Settings Kernel::* list, std::string_view name, int64_t value);

 private:
  class Draft;

  Program& program_;
};

/// The physical registers of each operand in the text, counted as the editor does. Empty for one that is
/// none.
std::vector<RegRange> spelledRegisters(const Instruction& instruction);

/// The halves of an instruction, with physical registers and no ties to its text, to build others from.
std::vector<Spelling> spellingsOf(const Instruction& instruction);

}  // namespace asmopt
