// A pass that changes operands and a register count, end to end. It runs on an example, or on every kernel in
// the folder that ASMOPT_KERNELS names.
#include "ir/editor.h"

#include <ranges>
#include "ir/forms/fields.h"
#include "test/parsers/support.h"

namespace asmopt::test {
namespace {

/// The two most used VGPRs that are never part of a tuple.
std::pair<RegRange, RegRange> chooseRegisters(const Program& program) {
  std::array<int, kVgprsPerBank> uses{};
  for (const Instruction& item : program.items)
    for (const Operand& operand : item.operands())
      for (Reg unit = operand.regs.first; unit < std::min(operand.regs.end(), kVgprsPerBank); ++unit)
        uses.at(unit) += operand.regs.count == 1 && !item.pinned && !item.is(Trait::Dual) ? 1 : -100'000;
  const auto take = [&uses] {
    auto* most = std::ranges::max_element(uses);
    REQUIRE(std::exchange(*most, 0) > 0);
    return RegRange{static_cast<Reg>(most - uses.begin()), 1};
  };
  return {take(), take()};
}

/// Returns how many instructions changed.
int swapRegisters(Editor editor, RegRange one, RegRange other) {
  int changed = 0;
  std::vector<Instruction> items = editor.program().items;
  for (Instruction& item : items) {
    const std::vector<RegRange> registers = spelledRegisters(item);
    for (size_t operand = 0; operand < registers.size(); ++operand)
      if (registers[operand] == one || registers[operand] == other)
        REQUIRE(editor.setRegister(item, operand, registers[operand] == one ? other : one));
    changed += isRewritten(editor.program(), item) ? 1 : 0;
  }
  editor.replaceItems(std::move(items));
  return changed;
}

/// With a swapped register's operands as `?`: all else of a line must stay.
std::string withoutSwapped(const Program& program, RegRange one, RegRange other) {
  std::string text;
  for (const Instruction& item : program.items) {
    if (item.fields == nullptr) continue;
    std::string code(item.fields->code);
    for (const auto& operand : std::views::reverse(item.fields->operands))
      if (operand.regs == one || operand.regs == other)
        code.replace(static_cast<size_t>(operand.text.data() - item.fields->code.data()), operand.text.size(),
                     "?");
    text += code + "\n";
  }
  return text;
}

TEST_CASE("swapping two registers and raising the count changes only those operands and fields") {
  const char* folder = std::getenv("ASMOPT_KERNELS");
  for (const std::string& file :
       folder != nullptr ? filesIn(folder)
                         : std::vector<std::string>{ASMOPT_SOURCE_DIR "/examples/gemm_gfx950.s"}) {
    INFO(file);
    const Program before = parseProgram(fileText(file), file, {});
    const auto [one, other] = chooseRegisters(before);
    Program program = before;
    CHECK(swapRegisters(Editor(program), one, other) > 2);
    const int64_t sgprs = before.kernels.front().descriptor.valueOf(".amdhsa_next_free_sgpr").value();
    const int64_t vgprs = before.kernels.front().descriptor.valueOf(".amdhsa_next_free_vgpr").value();
    const bool hasRoom = vgprs < before.target.info().vgprs.perWave;
    const std::string field = hasRoom ? ".amdhsa_next_free_vgpr" : ".amdhsa_next_free_sgpr";
    REQUIRE(Editor(program).setSetting(0, &Kernel::descriptor, field, (hasRoom ? vgprs : sgprs) + 1));
    REQUIRE(Editor(program).setSetting(0, &Kernel::metadata, hasRoom ? ".vgpr_count" : ".sgpr_count",
                                       (hasRoom ? vgprs : sgprs) + 1));

    const std::string text = printText(program);
    const Program after = parseProgram(text, file, {});
    CHECK(after.kernels.front().descriptor.valueOf(field) == (hasRoom ? vgprs : sgprs) + 1);
    CHECK((withoutSwapped(after, one, other) == withoutSwapped(before, one, other)));
    CHECK(
        std::ranges::equal(after.items, program.items, [](const Instruction& read, const Instruction& made) {
          return read.signature == made.signature && std::ranges::equal(read.operands(), made.operands());
        }));
    const std::string chip(chipName(before.target.chip));
    CHECK(assembled(text, chip));

    Program back = after;
    swapRegisters(Editor(back), one, other);
    CHECK((assembled(printText(back), chip) == assembled(fileText(file), chip)));
  }
}

}  // namespace
}  // namespace asmopt::test
