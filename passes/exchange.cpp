// Expands each `.exchange` directive into the lane swaps that turn a tile of scale factors, as it was loaded,
// into the layout that a scaled matrix instruction reads. Nothing else is touched: the passes that follow
// schedule and pad the new code like any other.
//
// A tile is four registers of four 16-lane rows, so a value's place is two register bits and two row bits.
// One round of swaps trades a register bit for a row bit.
#include <fmt/format.h>

#include <algorithm>

#include "ir/fillers.h"
#include "ir/source.h"
#include "ir/wave_modes.h"
#include "isa/table/opcodes.h"
#include "passes/passes.h"

namespace asmopt {
namespace {

constexpr uint16_t kTileRegisters = 4;
constexpr int64_t kBitsPerScale = 8;
constexpr std::string_view kSwapRows = "v_permlane16_swap_b32";
constexpr std::string_view kSwapHalves = "v_permlane32_swap_b32";

struct Round {
  std::string_view mnemonic;  // empty if the shape needs no second round
  unsigned registerBit = 0;
};

struct Shape {
  uint32_t wave;
  uint32_t mi;
  std::array<Round, 2> rounds;
};

// The sequences of rocRoller's ExchangeGenerator.cpp.
constexpr std::array<Shape, 4> kShapes{{
    {64, 16, {{{kSwapRows, 1}, {kSwapHalves, 2}}}},
    {32, 16, {{{kSwapRows, 1}, {kSwapHalves, 2}}}},
    {64, 32, {{{kSwapHalves, 1}}}},
    {32, 32, {{{kSwapHalves, 2}, {kSwapHalves, 1}}}},
}};

class Expansion {
 public:
  Expansion(Editor& editor, const Instruction& directive, std::vector<Instruction>& out)
      : editor_(editor),
        program_(editor.program()),
        directive_(directive),
        exchange_(program_.exchanges[directive.target]),
        out_(out),
        banks_(directive.banks) {}

  void run() {
    const auto* shape = std::ranges::find_if(
        kShapes, [&](const Shape& each) { return each.wave == exchange_.wave && each.mi == exchange_.mi; });
    if (shape == kShapes.end())
      fail(fmt::format("there is no exchange for wave={} and mi={}; wave must be 32 or 64, and mi 16 or 32",
                       exchange_.wave, exchange_.mi));
    if (program_.source && program_.source->reordered)
      fail("it cannot be expanded in a file whose subsections are out of order");
    if (!exchange_.skip) requireSwaps();
    const bool touchesTile = !exchange_.skip || exchange_.unpack.count > 0;
    if (touchesTile && exchange_.tile.count != kTileRegisters)
      fail(fmt::format("the tile must be {} VGPRs, but {} is {}", kTileRegisters,
                       registerName(exchange_.tile), exchange_.tile.count));

    const size_t first = out_.size();
    if (exchange_.unpack.count > 0) unpack();
    for (const Round& round : shape->rounds)
      if (!exchange_.skip && !round.mnemonic.empty()) swap(round);
    selectBanks(directive_.banks);
    for (size_t at = first; at < out_.size(); ++at) out_[at].inlineAsm = directive_.inlineAsm;
    if (first < out_.size()) out_[first].statement = directive_.statement;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(".exchange: " + cause, locate(program_, directive_.statement));
  }

  void requireSwaps() const {
    const Chip chip = program_.target.chip;
    if (findOpcode(chip, kSwapHalves) == nullptr)
      fail(fmt::format("{} has no 32-lane swap ({}); swizzle the data in memory and add `skip`",
                       chipName(chip), kSwapHalves));
  }

  [[nodiscard]] RegRange element(unsigned index) const {
    return {static_cast<Reg>(exchange_.tile.first + index), 1};
  }

  void unpack() {
    // If the packed register is part of the tile, it is overwritten last.
    for (const bool isPackedRegister : {false, true})
      for (unsigned i = 0; i < kTileRegisters; ++i)
        if ((element(i) == exchange_.unpack) == isPackedRegister)
          add(editor_.build("v_bfe_u32", {element(i), exchange_.unpack, i * kBitsPerScale, kBitsPerScale}),
              fmt::format("exchange: scale byte {}", i));
  }

  void swap(const Round& round) {
    for (unsigned i = 0; i < kTileRegisters; ++i)
      if ((i & round.registerBit) == 0)
        add(editor_.build(round.mnemonic, {element(i), element(i | round.registerBit)}),
            fmt::format("exchange {}, wave={}, mi={}", registerName(exchange_.tile), exchange_.wave,
                        exchange_.mi));
  }

  void add(Instruction instruction, std::string note) {
    const BankNeed need = bankNeed(instruction);
    selectBanks(static_cast<uint8_t>((banks_ & ~need.mask) | need.value));
    instruction.mode = directive_.mode;
    instruction.banks = banks_;
    instruction.inSubroutine = directive_.inSubroutine;
    instruction.note = editor_.addNote(std::move(note));
    out_.push_back(instruction);
  }

  void selectBanks(uint8_t banks) {
    if (banks == banks_) return;
    out_.push_back(draftSetBanks(banks, banks_, directive_));
    editor_.finishFiller(out_.back(), "exchange: register banks");
    banks_ = banks;
  }

  Editor& editor_;
  const Program& program_;
  const Instruction& directive_;
  const Exchange& exchange_;
  std::vector<Instruction>& out_;
  uint8_t banks_;
};

}  // namespace

bool expandExchanges(Editor editor) {
  const Program& program = editor.program();
  if (program.exchanges.empty() ||
      std::ranges::find(program.items, ItemKind::Exchange, &Instruction::kind) == program.items.end())
    return false;
  std::vector<Instruction> items;
  items.reserve(program.items.size());
  for (const Instruction& item : program.items) {
    if (item.kind == ItemKind::Exchange) {
      Expansion(editor, item, items).run();
    } else {
      items.push_back(item);
    }
  }
  editor.replaceItems(std::move(items));
  return true;
}

const Pass kExchangePass{
    .name = "exchange",
    .summary = "Expand .exchange directives into lane swaps",
    .options = {},
    .run = [](const PassRun& run) { return expandExchanges(run.kernel.editor); },
};

}  // namespace asmopt
