// What only LLVM's code generator knows about the opcodes of one chip.
#pragma once

#include <memory>
#include <string>

namespace asmopt::tools {

class CodeGenerator {
 public:
  explicit CodeGenerator(const std::string& chip);
  ~CodeGenerator();

  /// Whether a 16-bit result clears the other half of its register.
  [[nodiscard]] bool zeroesHighHalf(unsigned pseudo) const;
  /// How many scalar registers and literals a VALU instruction may read.
  [[nodiscard]] unsigned constantBusLimit(unsigned opcode) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace asmopt::tools
