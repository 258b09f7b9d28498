// What is known of a value beyond its bits. A number that is unknown, but the same in all lanes of a wave,
// gets a name, and a value may be a sum of multiples of such names and one word for each thread. So when code
// adds a tile's origin to a lane's index and later takes it off again, the index is known.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/memory/addresses/value_pool.h"

namespace asmopt {

enum class RelationId : uint32_t { None };

class Relations {
 public:
  /// A value with what is known of it in both ways.
  struct Related {
    ValueId value = ValueId::Unknown;
    RelationId relation = RelationId::None;
  };
  /// Each lane holds one of the two.
  using Choice = std::pair<ValueId, ValueId>;

  explicit Relations(ValuePool& pool) : pool_(pool) {}

  /// The unknown number that `name` stands for.
  RelationId named(uint64_t name);
  RelationId either(ValueId one, ValueId other);
  [[nodiscard]] bool isSum(RelationId id) const { return id != RelationId::None && !at(id).terms.empty(); }
  [[nodiscard]] std::optional<Choice> choiceOf(RelationId id) const;

  /// `bits` is the result as far as the operands' bits show it.
  Related apply(WordOp op, Related left, Related right, ValueId bits);
  /// Nothing is known in the lanes that may not be active.
  RelationId onlyIn(ValueId activeLanes, RelationId id);

 private:
  using Terms = std::map<uint64_t, uint32_t>;  // factors by name; none is 0
  struct Relation {
    Terms terms;  // empty for a choice
    ValueId rest = ValueId::Unknown;
    ValueId other = ValueId::Unknown;  // of a choice

    auto operator<=>(const Relation&) const = default;
  };

  RelationId intern(Relation relation);
  [[nodiscard]] const Relation& at(RelationId id) const { return *byId_[static_cast<size_t>(id) - 1]; }
  [[nodiscard]] Relation sumOf(Related value) const;
  [[nodiscard]] std::optional<uint32_t> constantOf(ValueId value) const;

  ValuePool& pool_;
  std::map<Relation, RelationId> ids_;
  std::vector<const Relation*> byId_;
};

}  // namespace asmopt
