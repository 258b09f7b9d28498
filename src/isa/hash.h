// Hashes that are the same on every machine.
#pragma once

#include <cstdint>
#include <string_view>

namespace asmopt {

constexpr uint64_t mixHash(uint64_t hash, uint64_t value) {
  const uint64_t product = (hash ^ (hash >> 29U) ^ (value * 0x9e3779b97f4a7c15U)) * 0xbf58476d1ce4e5b9U;
  return product ^ (product >> 32U);
}

constexpr uint64_t hashWord(std::string_view word) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : word) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3U;
  return hash;
}

}  // namespace asmopt
