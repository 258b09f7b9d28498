// Any bytes must give a program or an InputError, and a program must survive printing.
#include <cstdio>
#include <cstdlib>

#include "test/parsers/text_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  // Keeps `.include` inside the working directory.
  const auto holds = [&](const char* part) { return text.find(part) != std::string::npos; };
  if (holds("\"") && (holds("/") || holds(".."))) return -1;

  const std::string fault = asmopt::test::brokenProperty(text);
  if (fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}
