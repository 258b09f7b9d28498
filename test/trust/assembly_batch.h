// Hands results to llvm-mc, many in one run.
#pragma once

#include <string>
#include <vector>

#include "trust/generator.h"

namespace asmopt::trust {

class AssemblyBatch {
 public:
  /// `result` is made from the loop of that seed.
  void add(uint64_t seed, Sample result);
  /// One message for each text that llvm-mc has refused.
  std::vector<std::string> finish();

 private:
  struct Entry {
    uint64_t seed;
    std::string text;
  };

  void assemble(Chip chip);

  EnumArray<Chip, std::vector<Entry>> waiting_;
  std::vector<std::string> refusals_;
};

}  // namespace asmopt::trust
