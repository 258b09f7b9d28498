#include "analysis/memory/addresses/relations.h"

namespace asmopt {
namespace {

constexpr size_t kMostTerms = 4;

}  // namespace

RelationId Relations::intern(Relation relation) {
  const auto [known, isNew] =
      ids_.try_emplace(std::move(relation), static_cast<RelationId>(byId_.size() + 1));
  if (isNew) byId_.push_back(&known->first);
  return known->second;
}

RelationId Relations::named(uint64_t name) { return intern({{{name, 1}}, pool_.constant(0)}); }

RelationId Relations::either(ValueId one, ValueId other) {
  return one == ValueId::Unknown || other == ValueId::Unknown ? RelationId::None : intern({{}, one, other});
}

std::optional<Relations::Choice> Relations::choiceOf(RelationId id) const {
  if (id == RelationId::None || isSum(id)) return std::nullopt;
  return Choice{at(id).rest, at(id).other};
}

Relations::Relation Relations::sumOf(Related value) const {
  return isSum(value.relation) && !pool_.isExact(value.value) ? at(value.relation)
                                                              : Relation{{}, value.value};
}

std::optional<uint32_t> Relations::constantOf(ValueId value) const {
  if (!pool_.isSameEverywhere(value) || !pool_.isExact(value)) return std::nullopt;
  return pool_.inWave(value, 0).ones;
}

Relations::Related Relations::apply(WordOp op, Related left, Related right, ValueId bits) {
  if ((left.relation == RelationId::None && right.relation == RelationId::None) || pool_.isExact(bits))
    return {bits};
  if (op == WordOp::Multiply && constantOf(left.value)) std::swap(left, right);
  const bool adds = op == WordOp::Add || op == WordOp::Subtract;
  const std::optional<uint32_t> number = constantOf(right.value);
  if (!adds && (!number || (op != WordOp::Multiply && op != WordOp::ShiftLeft))) return {bits};

  Relation sum = sumOf(left);
  const Relation other = sumOf(right);
  if (sum.terms.empty() && other.terms.empty()) return {bits};
  sum.rest = pool_.apply(op, sum.rest, other.rest);
  if (adds) {
    for (const auto& [name, factor] : other.terms) sum.terms[name] += op == WordOp::Add ? factor : 0 - factor;
  } else {
    for (auto& [name, factor] : sum.terms) factor *= op == WordOp::Multiply ? *number : 1U << *number % 32;
  }
  std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
  if (sum.rest == ValueId::Unknown || sum.terms.size() > kMostTerms) return {bits};
  return sum.terms.empty() ? Related{sum.rest} : Related{bits, intern(std::move(sum))};
}

RelationId Relations::onlyIn(ValueId activeLanes, RelationId id) {
  if (id == RelationId::None || constantOf(activeLanes) == 1) return id;
  Relation relation = at(id);
  for (ValueId* part : {&relation.rest, &relation.other})
    *part = pool_.select(activeLanes, *part, ValueId::Unknown);
  return relation.rest == ValueId::Unknown ? RelationId::None : intern(std::move(relation));
}

}  // namespace asmopt
