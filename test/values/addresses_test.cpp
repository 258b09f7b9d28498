// Generated address code is run thread by thread, with arguments and trip counts that the analysis does not
// see. No two accesses that it calls apart may then share a byte.
#include <fmt/core.h>

#include <bitset>
#include <functional>
#include <numeric>
#include <random>
#include <set>

#include "analysis/hardware/queues.h"
#include "analysis/memory/lds_facts.h"
#include "support/catch.h"
#include "support/parse_text.h"

namespace asmopt::test {
namespace {

constexpr uint32_t kLanes = 64;
constexpr uint32_t kWaves = 2;
using Bytes = std::bitset<0x10000 / 4>;  // by word

struct Wave {
  std::array<std::array<uint32_t, kLanes>, 8> v{};
  std::array<uint32_t, 16> s{};
  uint64_t exec = ~uint64_t{0};
  uint64_t saved = 0;
  std::function<void(uint32_t)> touch;

  void eachLane(const std::function<void(uint32_t)>& visit) const {
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      if ((exec >> lane & 1) != 0) visit(lane);
  }
};

struct Line {
  std::string text;
  std::function<void(Wave&)> run;
  bool accesses = false;
};

struct Operation {
  std::string_view vector;
  std::string_view scalar;  // with the same order of sources, if there is one
  uint32_t (*compute)(uint32_t, uint32_t, uint32_t);
  int sources = 2;
};

const auto kOperations = std::to_array<Operation>({
    {"v_add_u32_e64", "s_add_u32", [](uint32_t a, uint32_t b, uint32_t) { return a + b; }},
    {"v_sub_u32_e64", "s_sub_i32", [](uint32_t a, uint32_t b, uint32_t) { return a - b; }},
    {"v_xor_b32_e64", "s_xor_b32", [](uint32_t a, uint32_t b, uint32_t) { return a ^ b; }},
    {"v_and_b32_e64", "s_and_b32", [](uint32_t a, uint32_t b, uint32_t) { return a & b; }},
    {"v_or_b32_e64", "s_or_b32", [](uint32_t a, uint32_t b, uint32_t) { return a | b; }},
    {"v_min_u32_e64", "s_min_u32", [](uint32_t a, uint32_t b, uint32_t) { return std::min(a, b); }},
    {"v_max_i32_e64", "s_max_i32",
     [](uint32_t a, uint32_t b, uint32_t) {
       return static_cast<int32_t>(a) > static_cast<int32_t>(b) ? a : b;
     }},
    {"v_mul_lo_u32", "s_mul_i32", [](uint32_t a, uint32_t b, uint32_t) { return a * b; }},
    {"v_mul_hi_u32", "s_mul_hi_u32",
     [](uint32_t a, uint32_t b, uint32_t) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); }},
    {"v_lshlrev_b32_e64", "", [](uint32_t a, uint32_t b, uint32_t) { return b << a % 32; }},
    {"v_lshrrev_b32_e64", "", [](uint32_t a, uint32_t b, uint32_t) { return b >> a % 32; }},
    {"v_ashrrev_i32_e64", "",
     [](uint32_t a, uint32_t b, uint32_t) {
       return static_cast<uint32_t>(static_cast<int32_t>(b) >> a % 32);
     }},
    {"v_mad_u32_u24", "",
     [](uint32_t a, uint32_t b, uint32_t c) { return a % 0x1000000 * (b % 0x1000000) + c; }, 3},
    {"v_lshl_add_u32", "", [](uint32_t a, uint32_t b, uint32_t c) { return (a << b % 32) + c; }, 3},
    {"v_bfi_b32", "", [](uint32_t a, uint32_t b, uint32_t c) { return (a & b) | (~a & c); }, 3},
    {"v_bfe_u32", "", [](uint32_t a, uint32_t b, uint32_t c) { return a >> b % 32 & ((1U << c % 32) - 1); },
     3},
    {"v_bfe_i32", "",
     [](uint32_t a, uint32_t b, uint32_t c) {
       const auto field = static_cast<uint32_t>(static_cast<int32_t>(a) >> b % 32) & ((1U << c % 32) - 1);
       return c % 32 != 0 && (field >> (c % 32 - 1)) != 0 ? field - (1U << c % 32) : field;
     },
     3},
});

/// s0 is an argument, and s8 to s10 start as constants. v1 to v4 start as the thread's id.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    for (uint32_t index = 1; index <= 4; ++index)
      before.push_back(
          {fmt::format("v_mov_b32 v{}, v0", index), [index](Wave& w) { w.v.at(index) = w.v[0]; }});
    for (uint32_t index = 8; index <= 10; ++index)
      before.push_back({fmt::format("s_mov_b32 s{}, {}", index, index % 3),
                        [index](Wave& w) { w.s.at(index) = index % 3; }});
    for (int count = 0; count < 4; ++count) addStep(before);
    for (int count = 0; count < 5; ++count) {
      addStep(loop);
      addAccess(loop);
    }
  }

  std::vector<Line> before;
  std::vector<Line> loop;

 private:
  struct Source {
    std::string text;
    std::function<uint32_t(const Wave&, uint32_t)> read;
  };

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
  Source source(bool mayBeVector) {
    if (const uint32_t index = below(5); mayBeVector && below(2) == 0)
      return {fmt::format("v{}", index),
              [index](const Wave& w, uint32_t lane) { return w.v.at(index).at(lane); }};
    if (const uint32_t index = below(12) == 0 ? 0 : 8 + below(3); below(2) == 0)
      return {fmt::format("s{}", index), [index](const Wave& w, uint32_t) { return w.s.at(index); }};
    const int number = static_cast<int>(below(11)) - 2;
    return {std::to_string(number),
            [number](const Wave&, uint32_t) { return static_cast<uint32_t>(number); }};
  }

  void addArithmetic(std::vector<Line>& out) {
    const Operation op = kOperations.at(below(kOperations.size()));
    const bool isVector = op.scalar.empty() || below(2) == 0;
    const uint32_t result = isVector ? 1 + below(4) : 8 + below(3);
    const std::array from{source(isVector), source(isVector), source(isVector)};
    out.push_back(
        {fmt::format("{} {}{}, {}, {}{}", isVector ? op.vector : op.scalar, isVector ? 'v' : 's', result,
                     from[0].text, from[1].text, op.sources == 3 ? ", " + from[2].text : ""),
         [=](Wave& w) {
           const auto value = [&](uint32_t lane) {
             return op.compute(from[0].read(w, lane), from[1].read(w, lane), from[2].read(w, lane));
           };
           if (!isVector) w.s.at(result) = value(0);
           if (isVector) w.eachLane([&](uint32_t lane) { w.v.at(result).at(lane) = value(lane); });
         }});
  }

  void addStep(std::vector<Line>& out) {
    const uint32_t kind = below(10);
    if (kind == 0) {
      const uint32_t from = 1 + below(4);
      out.push_back(
          {fmt::format("v_readfirstlane_b32 s9, v{}", from), [from](Wave& w) { w.s[9] = w.v.at(from)[0]; }});
    } else if (kind == 1) {
      out.push_back({"s_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 3\ns_cselect_b32 s8, s8, 0",
                     [](Wave& w) { w.s[8] = w.s[8] + 1 < 3 ? w.s[8] + 1 : 0; }});
    } else if (kind < 4) {
      addBranch(out);
    } else {
      addArithmetic(out);
    }
  }

  void addBranch(std::vector<Line>& out) {
    const Source limit = source(false);
    const uint32_t tested = below(5);
    const bool skips = &out == &before;  // in the loop, all accesses stay in one block
    out.push_back({fmt::format("v_cmp_gt_u32 vcc, {}, v{}\ns_and_saveexec_b64 s[12:13], vcc\ns_xor_b64 "
                               "s[12:13], exec, s[12:13]{}",
                               limit.text, tested, skips ? "\ns_cbranch_execz 1f" : ""),
                   [=](Wave& w) {
                     w.saved = 0;
                     w.eachLane([&](uint32_t lane) {
                       w.saved |= uint64_t{limit.read(w, lane) > w.v.at(tested).at(lane) ? 0U : 1U} << lane;
                     });
                     w.exec &= ~w.saved;
                   }});
    for (const bool isElse : {false, true}) {
      const Source added = source(true);
      const uint32_t result = 1 + below(4);
      out.push_back({fmt::format("v_add_u32 v{0}, {1}, v{0}", result, added.text), [=](Wave& w) {
                       w.eachLane([&](uint32_t lane) { w.v.at(result).at(lane) += added.read(w, lane); });
                     }});
      if (!skips && below(3) == 0) addAccess(out);
      if (isElse) out.push_back({"s_or_b64 exec, exec, s[12:13]", [](Wave& w) { w.exec |= w.saved; }});
      if (!isElse)
        out.push_back({std::string(skips ? "1: " : "") + "s_andn2_saveexec_b64 s[12:13], s[12:13]",
                       [](Wave& w) { std::swap(w.exec, w.saved); }});
    }
  }

  void addAccess(std::vector<Line>& out) {
    const uint32_t offset = below(3) * 0x400;
    const uint32_t kind = below(5);
    const Source index = source(kind != 0);
    const uint32_t mask = (2U << below(5)) - 1;
    if (kind == 0) {
      out.push_back(
          {fmt::format(
               "s_and_b32 m0, {}, {}\ns_lshl_b32 m0, m0, 8\nglobal_load_lds_dword v0, s[0:1] offset:{}",
               index.text, mask, offset),
           [=](Wave& w) {
             w.eachLane([&](uint32_t lane) { w.touch((index.read(w, 0) & mask) * 256 + offset + 4 * lane); });
           },
           true});
      return;
    }
    out.push_back(
        {fmt::format("v_and_b32_e64 v5, {}, {}\nv_lshlrev_b32 v5, 4, v5\n{} offset:{}", index.text, mask,
                     kind < 3 ? "ds_write_b128 v5, v[8:11]" : "ds_read_b128 v[8:11], v5", offset),
         [=](Wave& w) {
           w.eachLane([&](uint32_t lane) {
             for (uint32_t word = 0; word < 4; ++word)
               w.touch((index.read(w, lane) & mask) * 16 + offset + 4 * word);
           });
         },
         true});
  }

  std::mt19937 random_;
};

/// By trip and access.
std::vector<std::vector<Bytes>> runWorkgroup(const Generator& code, uint32_t argument, size_t trips) {
  std::vector<std::vector<Bytes>> touched(
      trips, std::vector<Bytes>(static_cast<size_t>(std::ranges::count(code.loop, true, &Line::accesses))));
  for (uint32_t index = 0; index < kWaves; ++index) {
    Wave wave;
    wave.s[0] = argument;
    std::iota(wave.v[0].begin(), wave.v[0].end(), index * kLanes);
    for (const Line& line : code.before) line.run(wave);
    for (std::vector<Bytes>& trip : touched) {
      auto access = trip.begin();
      wave.touch = [&access](uint32_t byte) { access->set(byte / 4); };
      for (const Line& line : code.loop) {
        line.run(wave);
        access += line.accesses ? 1 : 0;
      }
    }
  }
  return touched;
}

TEST_CASE("accesses that are proved apart never share a byte") {
  size_t claims = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Generator code(seed);
    std::string text = "k:\n";
    for (const Line& line : code.before) text += line.text + "\n";
    text += "loop:\n";
    for (const Line& line : code.loop) text += line.text + "\n";
    text += "s_cmp_eq_u32 s1, 0\ns_cbranch_scc1 loop\ns_endpgm\n.amdhsa_kernel k\n.end_amdhsa_kernel\n";
    INFO("seed " << seed << "\n" << text);
    const Program program =
        parseProgram(text, "k.s", {.target = Target{Chip::Gfx942}, .launch = {{kWaves * kLanes, 1, 1}}});
    const std::vector<LdsClass>& classes = ldsFactsOf(program).classes;
    std::vector<LdsClass> proved;
    for (const Instruction& item : program.items)
      if (namesLds(item) && !classes.empty()) proved.push_back(classes[item.id]);

    bool refuted = false;
    for (const uint32_t argument : {3U, 77U, 0xfffffff1U}) {
      const auto touched = runWorkgroup(code, argument, proved.empty() ? 0 : 16);
      std::vector<Bytes> ever(proved.size());
      for (const std::vector<Bytes>& trip : touched) {
        for (size_t one = 0; one < proved.size(); ++one) ever[one] |= trip[one];
        for (size_t one = 0; one < proved.size(); ++one) {
          for (size_t other = 0; other < one; ++other) {
            refuted |=
                areApart(proved[one].inBlock, proved[other].inBlock) && (trip[one] & trip[other]).any();
            refuted |= areApart(proved[one].ever, proved[other].ever) && (ever[one] & ever[other]).any();
            claims += &trip == touched.data() && areApart(proved[one].inBlock, proved[other].inBlock) ? 1 : 0;
          }
        }
      }
    }
    REQUIRE_FALSE(refuted);
  }
  CHECK(claims > 1000);
}

/// Adds multiples of the arguments s0 and s1 to v1 and v2, takes them off again, and changes them meanwhile.
Line stepWithArguments(std::mt19937& random) {
  const auto below = [&random](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const uint32_t s = below(2);
  const uint32_t t = below(2);
  const uint32_t v = 1 + below(2);
  const uint32_t n = below(3);
  const auto steps = std::to_array<Line>({
      {fmt::format("s_mov_b32 s{}, s{}", s, t), [=](Wave& w) { w.s.at(s) = w.s.at(t); }},
      {fmt::format("s_mul_i32 s{}, {}, s{}", s, n, t), [=](Wave& w) { w.s.at(s) = n * w.s.at(t); }},
      {fmt::format("s_lshl_b32 s{}, s{}, {}", s, t, n), [=](Wave& w) { w.s.at(s) = w.s.at(t) << n; }},
      {fmt::format("s_add_u32 s{}, s{}, 4", s, t), [=](Wave& w) { w.s.at(s) = w.s.at(t) + 4; }},
      {fmt::format("s_xor_b32 s{}, s{}, 20", s, t), [=](Wave& w) { w.s.at(s) = w.s.at(t) ^ 20; }},
      {fmt::format("v_add_u32 v{}, s{}, v0", v, s),
       [=](Wave& w) {
         w.eachLane([&](uint32_t lane) { w.v.at(v).at(lane) = w.s.at(s) + w.v[0].at(lane); });
       }},
      {fmt::format("v_add_u32 v{0}, s{1}, v{0}", v, s),
       [=](Wave& w) { w.eachLane([&](uint32_t lane) { w.v.at(v).at(lane) += w.s.at(s); }); }},
      {fmt::format("v_subrev_u32 v{}, s{}, v1", v, s),
       [=](Wave& w) {
         w.eachLane([&](uint32_t lane) { w.v.at(v).at(lane) = w.v[1].at(lane) - w.s.at(s); });
       }},
  });
  const Line& step = steps.at(below(steps.size()));
  const uint32_t guard = below(6);
  if (guard == 0)
    return {fmt::format("s_bitcmp1_b32 s{}, 2\ns_cbranch_scc1 1f\n{}\n1:", t, step.text), [=](Wave& w) {
              if ((w.s.at(t) & 4) == 0) step.run(w);
            }};
  if (guard == 1)
    return {fmt::format("s_mov_b32 exec_lo, 0\n{}\ns_mov_b32 exec_lo, -1", step.text), [=](Wave& w) {
              w.exec <<= 32;
              step.run(w);
              w.exec = ~uint64_t{0};
            }};
  return step;
}

TEST_CASE("an address from which unknown terms cancel is the one that a run computes") {
  size_t known = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    const std::array steps{stepWithArguments(random), stepWithArguments(random), stepWithArguments(random)};
    const size_t v = 1 + random() % 2;
    const size_t s = random() % 2;
    const std::string text = fmt::format(
        "k:\nv_add_u32 v1, s0, v0\nv_add_u32 v2, s1, v0\n{}\nloop:\n{}\nv_subrev_u32 v5, s{}, "
        "v{}\nds_read_u8 v6, "
        "v5\n{}\ns_cmp_eq_u32 s2, 0\ns_cbranch_scc1 loop\ns_endpgm\n",
        steps[0].text, steps[1].text, s, v, steps[2].text);
    INFO("seed " << seed << "\n" << text);
    const Program program =
        parseProgram(text, "k.s", {.target = Target{Chip::Gfx942}, .launch = {{kLanes, 1, 1}}});
    std::set<int64_t> claimed;
    bool isKnown = true;
    traceKernels(program, [&](const KernelTrace& trace) {
      for (const KernelTrace::Access& access : trace.accesses) {
        isKnown &= access.footprint.pattern != nullptr;
        for (const ByteRange range : isKnown ? access.footprint.pattern->all : ByteRanges())
          for (int64_t byte = range.begin; byte < range.end; ++byte) claimed.insert(byte);
      }
    });
    if (!isKnown) continue;
    ++known;
    for (const uint32_t argument : {1000U, 1004U, 77777U}) {
      Wave wave{.s = {argument, 5 * argument}};
      for (uint32_t lane = 0; lane < kLanes; ++lane)
        for (size_t index = 0; index < 3; ++index)
          wave.v.at(index).at(lane) = lane + (index == 0 ? 0 : wave.s.at(index - 1));
      steps[0].run(wave);
      for (int trip = 0; trip < 20; ++trip) {
        steps[1].run(wave);
        REQUIRE(std::ranges::all_of(wave.v.at(v), [&](uint32_t word) {
          return claimed.contains(static_cast<int32_t>(word - wave.s.at(s)));
        }));
        steps[2].run(wave);
      }
    }
  }
  CHECK(known > 100);
}

}  // namespace
}  // namespace asmopt::test
