// The part of the machine that adds constants up. It looks no further back than its block: a term from before
// may be a sum on one path and none on another.
#include "ir/address_sums.h"
#include "isa/hash.h"
#include "verify/validate/effects.h"
#include "verify/validate/machine.h"

namespace asmopt::validator {

Machine::Sum Machine::sumIn(RegRange regs, const Instruction& item) {
  std::vector<Term> words;
  for (Reg unit = regs.first; unit < regs.end(); ++unit) words.push_back(read(unit, item));
  const auto known = sums_.find({regs.first, words});
  return known != sums_.end() ? known->second : Sum{words};
}

bool Machine::runSum(const Instruction& item) {
  const std::optional<ConstantSum> addition =
      addsConstants_ && !hasEffect(item) ? constantSumOf(item) : std::nullopt;
  if (!addition) return false;
  Sum sum = sumIn(addition->base, item);
  sum.constant += addition->constant;
  std::vector<Term> words;
  for (uint16_t word = 0; word < addition->result.count; ++word) {
    words.push_back(
        terms_.apply(mixHash(mixHash(hashWord("sum"), word), static_cast<uint64_t>(sum.constant)), sum.base));
    writes_.push_back({cells_.ofRegister(static_cast<Reg>(addition->result.first + word)), words.back()});
  }
  sums_[{addition->result.first, words}] = std::move(sum);
  return true;
}

std::optional<Term> Machine::callWithOffsets(const Instruction& item) {
  const std::optional<OffsetAccess> access =
      addsConstants_ ? offsetAccessOf(item, outline_.program.target.chip) : std::nullopt;
  if (!access) return std::nullopt;
  auto [sources, constant] = sumIn(access->address, item);
  uint64_t operation =
      mixHash(hashWord(item.opcode->mnemonic), static_cast<uint64_t>(access->first + constant));
  if (access->range.isPair) operation = mixHash(operation, static_cast<uint64_t>(access->second + constant));
  for (const SpelledModifier& modifier : item.fields->modifiers)
    if (modifier.info->effect != Effect::Offset && modifier.info->effect != Effect::SecondOffset)
      operation += mixHash(hashWord(modifier.info->name), modifier.value);
  for (const Operand& operand : item.operands())
    for (Reg unit = operand.regs.first;
         operand.read && operand.role != Role::Address && unit < operand.regs.end(); ++unit)
      sources.push_back(read(unit, item));
  return terms_.apply(operation, sources);
}

}  // namespace asmopt::validator
