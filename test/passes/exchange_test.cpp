// Runs each expansion on 64 simulated lanes, from its printed text.
#include <fmt/format.h>

#include <map>
#include <sstream>

#include "passes/passes.h"
#include "support/catch.h"
#include "support/parse_text.h"

namespace asmopt {
namespace {

constexpr unsigned kLanes = 64;
constexpr unsigned kRowLanes = 16;
using Registers = std::map<unsigned, std::array<uint32_t, kLanes>>;

std::string expand(const std::string& text, std::string_view mcpu = "gfx950") {
  Program program = test::parseText(text + "\n", mcpu);
  expandExchanges(Editor(program));
  return test::printText(program);
}

/// The three instructions as the CDNA4 guide defines them.
void simulate(std::string text, Registers& registers) {
  std::erase(text, ',');
  std::istringstream words(text);
  for (std::string mnemonic, first, second; words >> mnemonic >> first >> second;) {
    auto& result = registers[static_cast<unsigned>(std::stoul(first.substr(1)))];
    auto& source = registers[static_cast<unsigned>(std::stoul(second.substr(1)))];
    if (mnemonic == "v_bfe_u32") {
      unsigned offset = 0;
      unsigned width = 0;
      words >> offset >> width;
      for (unsigned lane = 0; lane < kLanes; ++lane)
        result[lane] = source[lane] >> offset & ((1U << width) - 1);
      continue;
    }
    REQUIRE((mnemonic == "v_permlane16_swap_b32" || mnemonic == "v_permlane32_swap_b32"));
    const unsigned distance = mnemonic == "v_permlane16_swap_b32" ? 16 : 32;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      if ((lane & distance) != 0) std::swap(result[lane], source[lane - distance]);
  }
}

struct Place {
  unsigned reg;
  unsigned row;
};

/// The table of docs/input.md.
Place placeAfter(unsigned wave, unsigned mi, Place before) {
  const unsigned r1 = before.reg / 2;
  const unsigned q1 = before.row / 2;
  if (mi == 16) return {before.row, before.reg};
  return {wave == 64 ? r1 * 2 + q1 : q1 * 2 + r1, before.reg % 2 * 2 + before.row % 2};
}

TEST_CASE("an exchange moves every value to its place") {
  const auto wave = GENERATE(32U, 64U);
  const auto mi = GENERATE(16U, 32U);
  // No packed register, one outside the tile, and one that the tile overwrites.
  const auto packed = GENERATE(0U, 2U, 9U);
  CAPTURE(wave, mi, packed);

  const auto valueAt = [](unsigned reg, unsigned lane) { return reg * kLanes + lane; };
  Registers registers;
  for (unsigned reg = 0; reg < 4; ++reg)
    for (unsigned lane = 0; lane < kLanes; ++lane)
      registers[packed == 0 ? 8 + reg : packed][lane] |= valueAt(reg, lane) << (packed == 0 ? 0 : 8 * reg);
  const std::string unpack = packed == 0 ? "" : fmt::format(", unpack=v{}", packed);
  simulate(expand(fmt::format(".exchange v[8:11], wave={}, mi={}{}", wave, mi, unpack)), registers);

  Registers expected;
  for (unsigned reg = 0; reg < 4; ++reg) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const Place place = placeAfter(wave, mi, {reg, lane / kRowLanes});
      expected[8 + place.reg][place.row * kRowLanes + lane % kRowLanes] = valueAt(reg, lane);
    }
  }
  registers.erase(2);
  CHECK(registers == expected);
}

TEST_CASE("skip leaves out the swaps, and works on every chip") {
  const std::string nothing = expand(".exchange v[8:11], wave=64, mi=16, skip\ns_endpgm", "gfx942");
  CHECK(test::parseText(nothing).items.size() == 1);

  Registers registers;
  registers[2].fill(0x44332211);
  simulate(expand(".exchange v[8:11], wave=64, mi=16, unpack=v2, skip", "gfx942"), registers);
  CHECK(registers[8][63] == 0x11);
  CHECK(registers[11][0] == 0x44);
}

TEST_CASE("on gfx1250 an exchange selects its own banks and restores the setting") {
  const Program program = test::parseText(
      expand("s_set_vgpr_msb 0x41\n.exchange v[8:11], wave=32, mi=16, unpack=v2, skip\nv_mov_b32 v0, v1",
             "gfx1250"),
      "gfx1250");
  const Instruction& firstByte = *std::ranges::find_if(program.items, &Instruction::isWork);
  CHECK(firstByte.writes({8, 1}));
  CHECK(firstByte.reads({2, 1}));
  CHECK(program.items.back().writes({256, 1}));
  CHECK(program.items.back().reads({257, 1}));
}

TEST_CASE("a chip or tile that cannot be exchanged is an error") {
  CHECK_THROWS_WITH(expand(".exchange v[8:11], wave=32, mi=16", "gfx1250"),
                    hasText("gfx1250 has no 32-lane swap"));
  CHECK_THROWS_WITH(expand(".exchange v[8:11], wave=64, mi=32", "gfx942"),
                    hasText("gfx942 has no 32-lane swap"));
  CHECK_THROWS_WITH(expand(".exchange v[8:9], wave=64, mi=16"), hasText("must be 4 VGPRs"));
  CHECK_THROWS_AS(expand(".exchange v[8:11], wave=64, mi=4"), InputError);
}

}  // namespace
}  // namespace asmopt
