#include "ir/forms/spelling.h"

#include <algorithm>
#include <vector>

namespace asmopt {

void Modifiers::add(const SpelledModifier& modifier) {
  all_.at(count_++) = modifier;
  if (modifier.isRemoved()) return;
  const ModifierInfo& info = *modifier.info;
  encodings_ = any_ ? encodings_ & info.encodings : info.encodings;
  any_ = true;
  present_.add(info.effect);
  values_[info.effect] = modifier.value;
  constexpr EnumSet<Effect> kNotHashed{Effect::ReuseA, Effect::ReuseB, Effect::OpSelHi};
  if (modifier.value != info.unwritten && !kNotHashed.has(info.effect))
    hash_ += mixHash(hashWord(info.name), modifier.value);
}

void Modifiers::set(const ModifierInfo& info, uint32_t value, uint8_t elements) {
  std::vector<SpelledModifier> list(all().begin(), all().end());
  auto found = std::ranges::find(list, &info, &SpelledModifier::info);
  if (value == (found == list.end() ? info.unwritten : found->value)) return;
  if (found == list.end()) {
    const auto isLater = [&info](const SpelledModifier& other) { return other.info > &info; };
    found = list.insert(std::ranges::find_if(list, isLater), {.info = &info, .elements = elements});
  }
  found->value = value;
  found->edited = true;
  *this = {};
  for (const SpelledModifier& modifier : list) add(modifier);
}

Spelling spellingOf(const Fields& fields) {
  Spelling spelling{fields.form->opcode, fields.suffix, fields.operands.size()};
  std::ranges::copy(fields.operands, spelling.operandStorage.begin());
  for (const SpelledModifier& modifier : fields.modifiers) spelling.modifiers.add(modifier);
  return spelling;
}

}  // namespace asmopt
