#pragma once

#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "ir/forms/fields.h"

namespace asmopt {

struct Spelling;

/// Owns the fields of instructions, and their text. Nothing is freed before the store is.
class FieldStore {
 public:
  /// `code` is what the spelling was read from, or empty. For a pair, keep the second half first.
  const Fields* keep(const Spelling& spelling, const Form& form, std::string_view code,
                     const Fields* second = nullptr);

  void keepAlive(std::shared_ptr<const FieldStore> other) { others_.push_back(std::move(other)); }

 private:
  template <typename Element>
  std::span<Element> copy(std::span<const Element> elements);

  std::pmr::monotonic_buffer_resource memory_;
  std::vector<std::shared_ptr<const FieldStore>> others_;
};

}  // namespace asmopt
