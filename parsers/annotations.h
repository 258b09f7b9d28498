// The `asm-opt:` comments. docs/tuning.md describes them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parsers/draft.h"
#include "parsers/language/line_scanner.h"

namespace asmopt {

/// A line whose comments may hold annotations. Without code, its three statements are the same.
struct AnnotatedLine {
  ScannedLine line;
  uint32_t before = 0;  // an empty statement before the line
  uint32_t host = 0;    // the statement that holds the comment
  uint32_t after = 0;   // an empty statement after the line and all that expands from it
};

/// All that the comments of one line say.
struct Annotation {
  uint32_t before = 0;
  uint32_t host = 0;
  uint32_t after = 0;
  bool off = false;
  bool on = false;
  bool fence = false;
  uint8_t sync = 0;
  std::vector<std::string> buffers;
  std::vector<std::string> allowed;
  std::string text;  // the `lds=`, `sync=` and `allow=` parts, as one comment would spell them
};

/// Nothing if the comments hold none. Throws InputError for one that is misspelt.
std::optional<Annotation> readAnnotation(const Draft& draft, const AnnotatedLine& annotated);

/// Marks the items. `allow=` goes into `Program::allowedRules` by statement, since items have no ids yet.
void applyAnnotations(Draft& draft, std::span<const Annotation> annotations);

}  // namespace asmopt
