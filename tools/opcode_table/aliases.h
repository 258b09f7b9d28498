// The other names by which the assembler knows an instruction.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "samples.h"

namespace asmopt::tools {

/// The mnemonics of every AMD GPU, read from the matcher's table in LLVM's assembly parser library.
std::set<std::string> matcherMnemonics(const std::string& library);

/// Alias to printed mnemonic. Stops the program if the chip has a mnemonic that no sample covers.
std::map<std::string, std::string> findAliases(Assembler& assembler, const std::vector<Sample>& samples,
                                               const std::set<std::string>& matcherNames);

}  // namespace asmopt::tools
