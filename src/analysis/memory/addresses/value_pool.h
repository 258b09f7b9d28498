// The values that registers hold across a workgroup. A workgroup is small, so a value is simply one word for
// each thread, with the bits marked that are not known. Swizzles are then exact. A value that is the same
// within each wave, or everywhere, is stored once for each wave, or once. Equal values have equal ids.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/meanings.h"

namespace asmopt {

/// A word of which some bits may be unknown. Those are 0 in `ones`.
struct Bits {
  uint32_t ones = 0;
  uint32_t unknown = 0;

  [[nodiscard]] constexpr uint32_t maybe() const { return ones | unknown; }
  [[nodiscard]] constexpr bool isExact() const { return unknown == 0; }
  bool operator==(const Bits&) const = default;
};
constexpr Bits kUnknownBits{0, UINT32_MAX};

enum class ValueId : uint32_t { Unknown };

class ValuePool {
 public:
  /// A value as it is read, thread by thread.
  struct View {
    const Bits* words;
    unsigned shift;

    Bits operator[](uint32_t thread) const { return words[thread >> shift]; }
  };

  ValuePool(uint32_t waves, uint32_t waveSize);

  [[nodiscard]] uint32_t waves() const { return waves_; }
  [[nodiscard]] uint32_t waveSize() const { return 1U << waveShift_; }
  [[nodiscard]] View view(ValueId value) const;
  [[nodiscard]] Bits inWave(ValueId value, uint32_t wave) const { return view(value)[wave << waveShift_]; }
  [[nodiscard]] bool isExact(ValueId value) const { return entries_[static_cast<size_t>(value)].isExact; }
  [[nodiscard]] bool isSameEverywhere(ValueId value) const { return wordsOf(value).size() == 1; }
  /// The words that have been computed, which bounds both time and memory.
  [[nodiscard]] size_t work() const { return work_; }

  ValueId constant(Bits word);
  ValueId constant(uint32_t word) { return constant(Bits{word}); }
  template <typename Function>
  ValueId byThread(const Function& wordOf) {
    return make(waves_ << waveShift_, wordOf);
  }
  template <typename Function>
  ValueId byWave(const Function& wordOf) {
    return make(waves_, wordOf);
  }

  ValueId apply(WordOp op, ValueId left, ValueId right);
  /// `ifSet` where `test` is not 0.
  ValueId select(ValueId test, ValueId ifSet, ValueId ifClear);
  /// What is known of a register that holds either. With `coarsely`, a word that differs at all is unknown.
  ValueId join(ValueId one, ValueId other, bool coarsely);
  ValueId keepLowBits(ValueId value, unsigned count);

 private:
  static constexpr size_t kWordOps = static_cast<size_t>(WordOp::CountOnes) + 1;

  struct Entry {
    std::vector<Bits> words;
    bool isExact;
  };

  [[nodiscard]] std::span<const Bits> wordsOf(ValueId value) const {
    return entries_[static_cast<size_t>(value)].words;
  }
  template <typename Function>
  ValueId make(uint32_t count, const Function& wordOf) {
    scratch_.resize(count);
    for (uint32_t index = 0; index < count; ++index) scratch_[index] = wordOf(index);
    return intern();
  }
  template <typename Function, typename... Ids>
  ValueId combine(const Function& function, Ids... values);
  ValueId intern();

  uint32_t waves_;
  unsigned waveShift_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, ValueId> ids_;                    // by the bytes of the words
  std::array<std::unordered_map<uint64_t, ValueId>, kWordOps> results_;  // by operation and operands
  std::vector<Bits> scratch_;
  size_t work_ = 0;
};

}  // namespace asmopt
