// A code section, cut into instructions, data and padding.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "isa/encoding/word_formats.h"
#include "object/code_object.h"

namespace asmopt::object {

/// Gives the text that assembles to each encoding, or an empty one.
using Decoder = std::function<std::vector<std::string>(std::span<const Words>)>;

struct CodeLine {
  uint64_t offset = 0;
  std::string text;
  bool isInstruction = false;
  /// What stands at `operandAt` in the text: a branch's target as an offset in the section, or a reference.
  std::optional<uint64_t> target;
  const Reference* reference = nullptr;
  size_t operandAt = 0;
};

/// No line reaches across one of `cuts`. Throws InputError.
std::vector<CodeLine> linesOfCode(const CodeObject& object, const std::string& name,
                                  const std::set<uint64_t>& cuts, const Decoder& decoder);

}  // namespace asmopt::object
