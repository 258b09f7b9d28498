#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace asmopt {

struct Location {
  std::string file;
  uint32_t line = 0;  // from 1; 0 if the message is about the whole file
  uint32_t column = 0;
  std::string lineText;
};

/// A place in the input, then the macro calls, repeats and includes that lead to it, innermost first.
using LocationChain = std::vector<Location>;

/// Bad input, usage or file trouble: exit status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause, LocationChain where = {})
      : std::runtime_error(cause), where_(std::move(where)) {}

  [[nodiscard]] const LocationChain& where() const { return where_; }

 private:
  LocationChain where_;
};

}  // namespace asmopt
