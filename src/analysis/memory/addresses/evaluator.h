// Runs instructions on the values of a whole workgroup at once.
//
// A lane mask that depends on data is not known, but structured code splits a known mask into it and its
// complement, and later unites the two. So such a mask has an identity, and the evaluator remembers what it
// complements. A vector register that was written under one is known again whenever that mask is `exec`.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "analysis/memory/addresses/computation.h"
#include "analysis/memory/addresses/relations.h"
#include "analysis/memory/addresses/workgroup.h"

namespace asmopt {

struct Held {
  ValueId value = ValueId::Unknown;
  /// In a scalar register, names this very mask. In a vector register, `value` holds only in that mask's
  /// lanes.
  uint32_t mask = 0;
  RelationId relation = RelationId::None;

  bool operator==(const Held&) const = default;
};

class Evaluator {
 public:
  /// `subroutineResults` is as in `Demand`, and must outlive the evaluator.
  Evaluator(const Program& program, const Workgroup& workgroup, std::span<const Reg> subroutineResults);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  [[nodiscard]] ValuePool& pool() { return pool_; }
  [[nodiscard]] Held& operator[](Reg unit) { return registers_[unit]; }
  /// Whether anything so far would have been different in a workgroup of another shape.
  [[nodiscard]] bool usedShape() const { return usedShape_; }

  void noteUseOfShape() { usedShape_ = true; }

  void forgetAll() { registers_.fill({}); }
  void startKernel();
  /// `place` must differ between any two evaluations whose results can meet, but for a repeat of the same
  /// one.
  void run(const Instruction& item, uint64_t place);
  void forgetResults(const Instruction& item);
  /// Gives a scalar register whose value is not known the name "what it last held before `place`".
  void nameScalar(Reg unit, uint64_t place);

  /// In the lanes that are active.
  ValueId read(Reg unit);
  /// The two values between which a select with an unknown test chose.
  [[nodiscard]] std::optional<Relations::Choice> choiceIn(Reg unit) const {
    return relations_.choiceOf(registers_[unit].relation);
  }
  /// For each thread, whether it is active.
  ValueId activeLanes() { return laneBits(registers_[reg::kExecLo].value, registers_[reg::kExecHi].value); }
  /// For each wave, whether it takes a conditional branch.
  ValueId takes(const Instruction& branch);

 private:
  struct Complement {
    uint32_t of;
    ValueId within;
  };
  struct Write {
    Reg unit;
    Held held;
  };

  void compute(const Instruction& item, const Computation& computation);
  void moveLane(const Instruction& item);
  Held evaluate(const Expression& expression, const Computation& computation, unsigned word, Held result);
  Held sourceOf(const Computation::Source& source, unsigned word);
  Held apply(WordOp op, Held left, Held right, unsigned word);
  Held select(ValueId test, Held ifSet, Held ifClear);
  ValueId byTruthTable(uint32_t table, ValueId a, ValueId b, ValueId c);
  ValueId laneBits(ValueId low, ValueId high);
  void writeLaneMask(const Instruction& item, ValueId bits);
  void writeVector(Reg unit, Held result);
  Held named(ValueId mask, unsigned word);
  [[nodiscard]] uint32_t execMask() const;

  const Program& program_;
  Workgroup workgroup_;
  uint16_t maskWords_;
  std::span<const Reg> subroutineResults_;
  ValuePool pool_;
  Relations relations_{pool_};
  Computations computations_;
  std::array<Held, reg::kCount> registers_{};
  std::vector<Write> writes_;  // of the current instruction, which reads all its sources first
  uint64_t place_ = 0;
  std::map<std::pair<uint64_t, Reg>, RelationId> names_;
  std::unordered_map<uint64_t, uint32_t> maskOfPlace_;
  std::unordered_map<uint32_t, Complement> complements_;
  std::unordered_map<uint64_t, ValueId> laneBits_;
  bool usedShape_ = false;
};

}  // namespace asmopt
