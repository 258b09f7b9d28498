// Reading the bytes of a file that may be damaged.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/location.h"

namespace asmopt::object {

[[noreturn]] inline void damaged(const std::string& cause) {
  throw InputError("the object is damaged: " + cause);
}

/// Throws InputError, which names `what`, unless the range lies within `bytes`.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged(std::string(what) + " is cut short");
  return bytes.substr(offset, size);
}

inline uint64_t littleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i > 0; --i) value = value << 8 | static_cast<uint8_t>(bytes[i - 1]);
  return value;
}

inline std::u32string wordsOf(std::string_view bytes) {
  std::u32string words(bytes.size() / 4, 0);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = static_cast<char32_t>(littleEndian(bytes.substr(4 * i, 4)));
  return words;
}

}  // namespace asmopt::object
