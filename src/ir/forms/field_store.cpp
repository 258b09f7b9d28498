#include "ir/forms/field_store.h"

#include <memory>

#include "ir/forms/spelling.h"

namespace asmopt {

template <typename Element>
std::span<Element> FieldStore::copy(std::span<const Element> elements) {
  if (elements.empty()) return {};
  auto* kept = static_cast<Element*>(memory_.allocate(elements.size_bytes(), alignof(Element)));
  return {kept, std::uninitialized_copy(elements.begin(), elements.end(), kept)};
}

const Fields* FieldStore::keep(const Spelling& spelling, const Form& form, std::string_view code,
                               const Fields* second) {
  const std::string_view kept =
      second != nullptr ? second->code : std::string_view(copy<char>(code).data(), code.size());
  const auto moved = [&](auto parts) {
    for (auto& part : parts)
      if (!part.text.empty())
        part.text = kept.substr(static_cast<size_t>(part.text.data() - code.data()), part.text.size());
    return parts;
  };
  const Fields fields{&form,
                      spelling.encodings,
                      moved(copy(spelling.operands())),
                      moved(copy(spelling.modifiers.all())),
                      kept,
                      second};
  return copy<Fields>({&fields, 1}).data();
}

}  // namespace asmopt
