// Any bytes must give a program or an InputError, and a program must survive printing.
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "test/parsers/text_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  // Keeps `.include` inside the working directory.
  std::string lowered = text;
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto holds = [&](const char* part) { return lowered.find(part) != std::string::npos; };
  if (holds(".inc") && (holds("/") || holds(".."))) return -1;

  const std::string fault = asmopt::test::brokenProperty(text);
  if (fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}
