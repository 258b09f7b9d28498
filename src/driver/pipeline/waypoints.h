// The text before and after each change of registers or blocks. Each step from the input through these to the
// result is validated by itself.
#pragma once

#include <string>
#include <vector>

#include "print/assembly.h"
#include "rewrite/pass.h"

namespace asmopt {

class Waypoints {
 public:
  void beforePass(const Pass& pass, const Program& program) {
    if (pass.changesOperands) unchanged_ = program;
  }
  void afterPass(const Pass& pass, bool changed, const Program& program, PrintOptions options) {
    options.notesEveryKeptNop = true;
    if (changed && pass.changesOperands) {
      texts_.push_back(printAssembly(unchanged_, options));
      texts_.push_back(printAssembly(program, options));
    }
    unchanged_ = {};
  }

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  Program unchanged_;
  std::vector<std::string> texts_;
};

}  // namespace asmopt
