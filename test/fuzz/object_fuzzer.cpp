// Any bytes must give the assembly of each code object in them, or an InputError. A made-up decoder stands in
// for llvm-mc, with just the texts that the disassembler looks at.
#include <fmt/core.h>

#include <cstdlib>

#include "object/bundle.h"
#include "object/disassembly.h"
#include "support/location.h"

namespace asmopt::object {
namespace {

std::vector<std::string> decode(std::span<const Words> encodings) {
  constexpr uint32_t kProgramControl = 0x17F;
  std::vector<std::string> texts;
  for (const Words& words : encodings) {
    const uint32_t first = words.front();
    if (first >> 23 == kProgramControl)
      texts.push_back((first >> 16 & 1) != 0 ? "s_endpgm" : fmt::format("s_branch {}", first & 0xFFFF));
    else
      texts.push_back(words.size() > 1 ? fmt::format("s_mov_b32 s0, {:#x}", uint32_t{words.back()}) : "");
  }
  return texts;
}

void readObject(std::string_view bytes) {
  const CodeObject object = readCodeObject(bytes);
  if (!firstDifference(object, object).empty() || disassemble(object, decode, TableForm::Text).text.empty())
    std::abort();
}

void readFile(std::string_view bytes) {
  if (!isContainer(bytes)) return readObject(bytes);
  for (const BundleEntry& entry : deviceCodeIn(bytes))
    if (!entry.target().empty() && isForSupportedChip(entry.bytes)) readObject(entry.bytes);
}

}  // namespace
}  // namespace asmopt::object

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    asmopt::object::readFile(std::string(data, data + size));
  } catch (const asmopt::InputError&) {
    return 0;
  }
  return 0;
}
