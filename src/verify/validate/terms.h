// Names for values: a symbol for what is not known, or an operation applied to other names. Equal names mean
// equal values, and each name exists once, so comparing two is comparing two numbers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace asmopt::validator {

using Term = uint32_t;

class Terms {
 public:
  Term symbol();
  Term apply(uint64_t operation, std::span<const Term> arguments = {});

  /// The most specific names that both lists are instances of, with a new symbol for each pair of names that
  /// have nothing in common. Those symbols are appended to `symbols`.
  std::vector<Term> generalize(std::span<const Term> left, std::span<const Term> right,
                               std::vector<Term>& symbols);
  /// Whether some choice for `symbols`, which are sorted, turns `general` into `special`.
  [[nodiscard]] bool covers(std::span<const Term> general, std::span<const Term> symbols,
                            std::span<const Term> special) const;

 private:
  static constexpr Term kNoTerm = UINT32_MAX;
  static constexpr size_t kFirstBuckets = 1024;
  struct Entry {
    uint64_t operation = 0;
    uint32_t begin = 0;  // in `arguments_`
    uint32_t count = 0;
    uint32_t hash = 0;
    bool isSymbol = false;
  };

  [[nodiscard]] std::span<const Term> argumentsOf(Term term) const {
    return std::span(arguments_).subspan(entries_[term].begin, entries_[term].count);
  }
  [[nodiscard]] bool areAlike(Term left, Term right) const;

  std::vector<Entry> entries_;
  std::vector<Term> arguments_;
  std::vector<Term> byHash_ = std::vector<Term>(kFirstBuckets, kNoTerm);  // open addressing
};

}  // namespace asmopt::validator
