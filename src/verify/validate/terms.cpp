// Chains of terms are as long as the code, so the walks here keep their own stacks.
#include "verify/validate/terms.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "isa/hash.h"

namespace asmopt::validator {

Term Terms::symbol() {
  entries_.push_back({.isSymbol = true});
  return static_cast<Term>(entries_.size() - 1);
}

Term Terms::apply(uint64_t operation, std::span<const Term> arguments) {
  uint64_t mixed = mixHash(operation, 0);
  for (const Term argument : arguments) mixed = mixHash(mixed, argument);
  const auto hash = static_cast<uint32_t>(mixed >> 32U);
  const auto bucketFor = [this](uint32_t start, const auto& isIt) -> Term& {
    for (size_t at = start;; ++at)
      if (Term& held = byHash_[at & (byHash_.size() - 1)]; held == kNoTerm || isIt(held)) return held;
  };
  if (2 * entries_.size() >= byHash_.size()) {
    byHash_.assign(std::bit_ceil(4 * entries_.size()), kNoTerm);
    for (Term term = 0; term < entries_.size(); ++term)
      if (!entries_[term].isSymbol) bucketFor(entries_[term].hash, [](Term) { return false; }) = term;
  }
  Term& held = bucketFor(hash, [&](Term known) {
    return entries_[known].operation == operation && std::ranges::equal(argumentsOf(known), arguments);
  });
  if (held != kNoTerm) return held;
  entries_.push_back(
      {operation, static_cast<uint32_t>(arguments_.size()), static_cast<uint32_t>(arguments.size()), hash});
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
  return held = static_cast<Term>(entries_.size() - 1);
}

bool Terms::areAlike(Term left, Term right) const {
  const Entry& one = entries_[left];
  const Entry& other = entries_[right];
  return !one.isSymbol && !other.isSymbol && one.operation == other.operation && one.count == other.count;
}

std::vector<Term> Terms::generalize(std::span<const Term> left, std::span<const Term> right,
                                    std::vector<Term>& symbols) {
  const auto keyOf = [](Term one, Term other) { return uint64_t{one} << 32U | other; };
  // A term is younger than its arguments, so a pair that is older than all held ones has none of them inside.
  std::unordered_set<uint64_t> held;
  Term oldestHeld = kNoTerm;
  for (size_t index = 0; index < left.size(); ++index) {
    if (left[index] == right[index]) continue;
    held.insert(keyOf(left[index], right[index]));
    oldestHeld = std::min(oldestHeld, std::max(left[index], right[index]));
  }

  // No code takes a value apart. So how a pair was made matters only if it can be made again from what the
  // lists hold. If not, it is a symbol where it is held, and else kNoTerm.
  std::unordered_map<uint64_t, Term> done;
  const auto isDone = [&](Term one, Term other) { return one == other || done.contains(keyOf(one, other)); };
  const auto resultOf = [&](Term one, Term other) { return one == other ? one : done.at(keyOf(one, other)); };
  std::vector<Term> general;
  std::vector<Term> arguments;
  std::vector<std::pair<Term, Term>> stack;
  for (size_t index = 0; index < left.size(); ++index) {
    for (stack.emplace_back(left[index], right[index]); !stack.empty();) {
      const auto [one, other] = stack.back();
      if (isDone(one, other)) {
        stack.pop_back();
        continue;
      }
      bool canBeMade = areAlike(one, other) && std::max(one, other) > oldestHeld;
      arguments.clear();
      for (size_t at = 0; canBeMade && at < entries_[one].count && at == arguments.size(); ++at) {
        const std::pair pair(argumentsOf(one)[at], argumentsOf(other)[at]);
        if (isDone(pair.first, pair.second))
          canBeMade = arguments.emplace_back(resultOf(pair.first, pair.second)) != kNoTerm;
        else
          stack.push_back(pair);
      }
      if (!canBeMade)
        done[keyOf(one, other)] = held.contains(keyOf(one, other)) ? symbols.emplace_back(symbol()) : kNoTerm;
      else if (arguments.size() == entries_[one].count)
        done[keyOf(one, other)] = apply(entries_[one].operation, arguments);
    }
    general.push_back(resultOf(left[index], right[index]));
  }
  return general;
}

bool Terms::covers(std::span<const Term> general, std::span<const Term> symbols,
                   std::span<const Term> special) const {
  std::unordered_map<Term, Term> images;
  std::vector<std::pair<Term, Term>> stack;
  for (size_t index = 0; index < general.size(); ++index) {
    for (stack.emplace_back(general[index], special[index]); !stack.empty();) {
      const auto [pattern, term] = stack.back();
      stack.pop_back();
      // A term is younger than its arguments, so one that is older than all the symbols holds none.
      if (symbols.empty() || pattern < symbols.front()) {
        if (pattern != term) return false;
        continue;
      }
      if (const auto [image, isNew] = images.try_emplace(pattern, term);
          !isNew || entries_[pattern].isSymbol) {
        if (image->second != term ||
            (isNew && pattern != term && !std::ranges::binary_search(symbols, pattern)))
          return false;
        continue;
      }
      if (!areAlike(pattern, term)) return false;
      for (size_t at = 0; at < entries_[pattern].count; ++at)
        stack.emplace_back(argumentsOf(pattern)[at], argumentsOf(term)[at]);
    }
  }
  return true;
}

}  // namespace asmopt::validator
