// A code object as complete assembly: code with labels, descriptors, data and metadata.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "object/code_lines.h"
#include "object/code_object.h"

namespace asmopt::object {

/// A long stretch of data. As text it would take many times its size.
struct Table {
  Place place;
  std::string_view bytes;  // in the object's file
};

enum class TableForm : uint8_t {
  Text,
  Placeholder,  // the text has zeros, which `assemble` fills in
};

struct Disassembly {
  std::string text;
  std::map<uint32_t, uint64_t> addresses;  // of the instructions, by line
  std::vector<Table> tables;               // that the text has placeholders for
};

/// Throws InputError.
Disassembly disassemble(const CodeObject& object, const Decoder& decoder, TableForm tableForm);

}  // namespace asmopt::object
