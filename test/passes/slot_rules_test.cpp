// The slot scheduler's rules, each beside the order that comes of switching it off.
//
// A block is written as letters: M matrix, r LDS read, w LDS write, g global load, m m0 update, B barrier,
// s scalar, v anything else. `<N` after a letter makes it follow node N, and `!N` wait for the read N.
#include <fmt/format.h>

#include <random>
#include <utility>

#include "passes/passes.h"
#include "passes/slot_schedule/placer.h"
#include "support/catch.h"
#include "support/parse_text.h"

namespace asmopt::slots {
namespace {

constexpr std::string_view kLetters = "MrwgmBv";

std::vector<Node> readBlock(std::string_view text) {
  std::vector<Node> nodes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '<' || text[i] == '!') {
      const auto other = static_cast<uint32_t>(std::stoul(std::string(text.substr(i + 1))));
      nodes.back().after.push_back(other);
      if (text[i] == '!') nodes.back().waitsFor.push_back(other);
    } else if (text[i] > '9') {
      nodes.push_back(
          {static_cast<Work>(std::min(kLetters.find(text[i]), kLetters.size() - 1)), text[i] == 's'});
    }
  }
  return nodes;
}

PassOptions optionsWith(PassOptions changed) {
  for (const PassOption& option : placerOptions())
    changed.try_emplace(std::string(option.name), option.defaultValue);
  REQUIRE(changed.size() == placerOptions().size());
  return changed;
}

std::string place(std::string_view block, const PassOptions& changed = {}, Chip chip = Chip::Gfx950) {
  const std::vector<Node> nodes = readBlock(block);
  const auto order = placeInSlots(nodes, optionsWith(changed), {matrixOpsPerLdsRead(chip)});
  if (!order) return "left alone";
  std::string letters;
  for (const uint32_t i : *order)
    letters += nodes[i].isScalar ? 's' : kLetters[static_cast<size_t>(nodes[i].work)];
  return letters;
}

TEST_CASE("slots: a path takes one slot after another") {
  CHECK(place("vvvvv MMMM") == "MvvMvvMvM");
  CHECK(place("vvvvv MMMM", {{"slots-per-interval", 3}}) == "MvvvMvvMM");
  CHECK(place("vvv") == "left alone");
  CHECK(place("vv M<0") == "vMv");
}

TEST_CASE("slots: paths share a slot up to its capacity") {
  const PassOptions narrow{{"slots-per-interval", 1}, {"read-gap", 0}};
  const auto withCapacity = [&](int capacity) {
    PassOptions options = narrow;
    options["slot-capacity"] = capacity;
    return place("rwv MMMM", options);
  };
  CHECK(withCapacity(2) == "MrwMvMM");
  CHECK(withCapacity(1) == "MrMwMvM");
  CHECK(withCapacity(0) == "MrwvMMM");
}

TEST_CASE("slots: one LDS read to an interval") {
  CHECK(place("rrr MMMM", {{"read-gap", 0}}) == "MrMrMrM");
  CHECK(place("rrr MMMM", {{"read-gap", 0}, {"reads-per-interval", 0}}) == "MrrMrMM");
}

TEST_CASE("slots: a wait stays away from the read before it") {
  CHECK(place("r v!0 MMMMMMMMMM") == "MrMMMMvMMMMM");
  CHECK(place("r v!0 MMMMMMMMMM", {}, Chip::Gfx1250) == "MrMMMMMMMMvM");
  CHECK(place("r v!0 MMMMMMMMMM", {{"read-gap", 2}}) == "MrMMvMMMMMMM");
  CHECK(place("r v!0 MMMMMMMMMM", {{"read-gap", 0}}) == "MrvMMMMMMMMM");
}

TEST_CASE("slots: the wait path is packed backward, each read a gap before its use") {
  CHECK(place("B r<0 MMMMMMM M!1") == "MMMBrMMMMM");
  CHECK(place("B r<0 MMMMMMM M!1", {{"read-gap", 0}}) == "MMMMMMMBrM");
  CHECK(place("B r<0 MMMMMMM M!1", {{"pack-backward", 0}}) == "MBrMMMMMMM");
}

TEST_CASE("slots: a read for the next trip counts the matrix instructions up to its use") {
  std::vector<Node> nodes = readBlock("B r<0 MMMMMMMM");
  const auto matrixOpsAfterRead = [&](int beforeUse) {
    nodes[1].matrixOpsBeforeLaterUse = beforeUse;
    const std::vector<uint32_t> order = placeInSlots(nodes, optionsWith({}), {.matrixOpsPerRead = 4}).value();
    return order.end() - std::ranges::find(order, 1U) - 1;
  };
  CHECK(matrixOpsAfterRead(0) == 4);
  CHECK(matrixOpsAfterRead(2) == 2);
}

TEST_CASE("slots: backward packing leaves room for what must follow") {
  CHECK(place("MMMMMM B w<6 w<6") == "MMMMBwwMM");
  CHECK(place("MMMMMM B w<6 w<6", {{"room-behind", 0}}) == "MMMMMBwwM");
}

TEST_CASE("slots: m0 updates and loads are in different intervals") {
  CHECK(place("m g<0 m<1 g<2 MMMMM", {{"spread-loads", 0}}) == "MmMgMmMgM");
  CHECK(place("m g<0 m<1 g<2 MMMMM", {{"spread-loads", 0}, {"separate-m0", 0}}) == "MmgMmgMMM");
}

TEST_CASE("slots: loads are spread evenly, short of the tail that steps their address") {
  CHECK(place("ggg MMMMMMMMMMM") == "MgMMMgMMMgMMMM");
  CHECK(place("ggg MMMMMMMMMMM", {{"spread-loads", 0}}) == "MggMgMMMMMMMMM");
  CHECK(place("ggg s<2 s<3 s<4 s<5 s<6 s<7 MMMMMMMMMMM") == "MgMMgMMgsMssMssMsMMM");
  CHECK(place("ggg s<2 s<3 s<4 s<5 s<6 s<7 MMMMMMMMMMM", {{"tail-slots", 0}}) == "MgMMMgMMMgsMssMssMsM");
}

TEST_CASE("slots: loads end a gap before what waits for them") {
  const std::string block = "g g w!0 w!1 MMMMMMMMMMM";
  CHECK(place(block, {{"load-gap", 6}}) == "MgMMgMMMMwMMwMM");
  CHECK(place(block, {{"load-gap", 0}}) == "MgwMMMMgwMMMMMM");
}

TEST_CASE("slots: multi-du places the barrier early, and loads after its reads") {
  const std::string block = "B r<0 r<0 r<0 g MMMMMMMMMMMM";
  CHECK(place(block, {{"multi-du", 1}}) == "MBrMrMrgMMMMMMMMM");
  CHECK(place(block, {{"multi-du", 1}, {"defer-loads", 0}}) == "MBrgMrMrMMMMMMMMM");
}

TEST_CASE("slots: multi-du keeps a barrier's slot to itself") {
  const PassOptions paired{{"multi-du", 1}, {"slots-per-interval", 1}};
  PassOptions loose = paired;
  loose["pair-barriers"] = 0;
  CHECK(place("m B B<1 MMMM", paired) == "MBBMmMM");
  CHECK(place("m B B<1 MMMM", loose) == "MmBMBMM");
}

TEST_CASE("slots: what the first matrix instruction needs goes before it, and what needs the last after it") {
  CHECK(place("v r<0 g M!1 M M v<5") == "vrMgMMv");
  CHECK(place("g g M<1 M M", {{"spread-loads", 0}}) == "gMgMM");
}

TEST_CASE("slots: where no slot is allowed, placement is forced") {
  CHECK(place("vvvvv MM") == "MvvvvvM");
  CHECK(place("vvvvv MM", {{"force", 0}}) == "left alone");
  CHECK(place("vv MM", {{"force", 0}}) == "MvvM");
}

TEST_CASE("slots: any block under any options keeps its dependences and its matrix order") {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the cases must be the same in every run
  const auto below = [&](size_t bound) { return static_cast<uint32_t>(random() % bound); };
  for (int round = 0; round < 2000; ++round) {
    std::vector<Node> nodes(2 + below(40));
    for (uint32_t i = 0; i < nodes.size(); ++i) {
      nodes[i] = {static_cast<Work>(below(3) == 0 ? 0 : below(kLetters.size())), below(2) == 0};
      for (uint32_t edges = i == 0 ? 0 : below(3); edges > 0; --edges) {
        nodes[i].after.push_back(below(i));
        if (nodes[nodes[i].after.back()].work == Work::LdsRead)
          nodes[i].waitsFor.push_back(nodes[i].after.back());
      }
    }
    nodes[below(nodes.size())].work = Work::Matrix;
    PassOptions options;
    for (const PassOption& option : placerOptions())
      options[std::string(option.name)] = std::min<int64_t>(option.minimum + below(4), option.maximum);
    options["force"] = 1;

    const std::vector<uint32_t> order = placeInSlots(nodes, options, {}).value();
    std::vector<bool> isDone(nodes.size());
    bool isSound = order.size() == nodes.size();
    uint32_t lastMatrix = 0;
    for (const uint32_t i : order) {
      isSound = isSound && !isDone[i] &&
                std::ranges::all_of(nodes[i].after, [&](uint32_t before) { return isDone[before]; });
      if (nodes[i].work == Work::Matrix) isSound = isSound && std::exchange(lastMatrix, i) <= i;
      isDone[i] = true;
    }
    INFO("round " << round);
    REQUIRE(isSound);
  }
}

TEST_CASE("slots: the pass interleaves a clumped loop and recounts its waits") {
  std::string text = "loop:\n";
  for (int i = 0; i < 4; ++i)
    text += fmt::format("ds_read_b128 v[{}:{}], v0 offset:{}\n", 16 + 4 * i, 19 + 4 * i, 16 * i);
  text += "s_waitcnt lgkmcnt(0)\n";
  for (int i = 0; i < 16; ++i)
    text += fmt::format("v_mfma_f32_16x16x32_f16 a[{0}:{1}], v[{2}:{3}], v[4:7], a[{0}:{1}]\n", 4 * i,
                        4 * i + 3, 16 + i / 4 * 4, 19 + i / 4 * 4);
  for (int i = 0; i < 12; ++i) text += fmt::format("v_add_u32 v{0}, 1, v{0}\n", 40 + i);
  Program program = test::parseText(text + "s_cbranch_scc1 loop\ns_endpgm\n", "gfx950");
  const Policy policy;
  KernelState kernel(program, policy, defaultTimings(Chip::Gfx950));
  SearchState search;
  std::vector<Finding> remarks;
  REQUIRE(kSlotSchedulePass.run({kernel, optionsWith({}), search, remarks}));

  std::string letters;
  for (const Instruction& item : program.items) {
    if (item.is(Trait::Wait)) letters += std::to_string(item.waits[Counter::Lgkm]);
    if (item.is(Trait::Ds)) letters += 'r';
    if (item.is(Trait::Valu)) letters += item.is(Trait::Matrix) ? 'M' : 'v';
  }
  CHECK(letters == "r0MrvvMrvvMrvvMvv2MvvMvvMM1MMMM0MMMM");
}

}  // namespace
}  // namespace asmopt::slots
