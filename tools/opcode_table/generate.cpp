// Writes the instruction table: generate-opcode-table DIRECTORY
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <array>

#include "aliases.h"
#include "forms.h"

namespace asmopt::tools {
namespace {

constexpr std::array<llvm::StringRef, 7> kChips{"900", "906", "908", "90a", "942", "950", "1250"};
constexpr llvm::StringRef kBanner =
    "// Generated from LLVM 22 by tools/update-opcode-table; do not edit. Notation: opcode_table.h.\n";

/// The assembler takes the first encoding that fits, in this order.
size_t preference(const Form& form) {
  constexpr std::array<llvm::StringRef, 8> kOrder{"e32", "e64",     "vop3p",  "sdwa",
                                                  "dpp", "e64_dpp", "vopd_x", "vopd_y"};
  return llvm::find(kOrder, form.encoding) - kOrder.begin();
}

/// Forms that differ only in widths, such as a buffer load with one or two address registers, become one.
std::vector<std::string> mergedTexts(std::vector<Form> forms) {
  llvm::stable_sort(forms, [](const Form& a, const Form& b) { return preference(a) < preference(b); });
  std::vector<Form> merged;
  for (const Form& form : forms) {
    const auto twin =
        llvm::find_if(merged, [&](const Form& other) { return other.text(false) == form.text(false); });
    if (twin == merged.end()) {
      merged.push_back(form);
      continue;
    }
    for (auto [into, from] : llvm::zip(twin->slots, form.slots))
      into.widths.insert(from.widths.begin(), from.widths.end());
  }
  std::vector<std::string> texts;
  texts.reserve(merged.size());
  for (const Form& form : merged) texts.push_back(form.text());
  return texts;
}

struct Meaning {
  std::string aliasOf;
  std::vector<std::string> forms;

  bool operator==(const Meaning&) const = default;
};
using Table = std::map<std::string, std::array<Meaning, kChips.size()>>;

/// A few mnemonics, such as v_mov_b16, exist only with halves of registers. The others have a twin on whole
/// registers, whose forms serve both spellings, and learn here whether their result is a half.
void addFormsWithHalves(const std::string& chip, const CodeGenerator& generator,
                        std::map<std::string, std::vector<Form>>& forms) {
  Assembler assembler(chip, true);
  std::map<std::string, std::vector<Form>> added;
  std::set<std::string> withHalfResult;
  for (const Sample& sample : collectSamples(assembler)) {
    const Line& line = sample.halves.front();
    const bool isNew = !forms.contains(line.baseMnemonic());
    for (const Form& form : describe(assembler, generator, sample)) {
      if (isNew) added[form.mnemonic].push_back(form);
      if (!form.slots.empty() && form.slots.front().use.ends_with("out") &&
          line.operands.front().ends_with(".l"))
        withHalfResult.insert(form.mnemonic);
    }
  }
  forms.merge(added);
  for (const std::string& mnemonic : withHalfResult)
    for (Form& form : forms.at(mnemonic)) form.facts += " half-result";
}

Table readLlvm() {
  const std::set<std::string> matcherNames = matcherMnemonics(ASM_PARSER_LIBRARY);
  Table table;
  for (size_t chip = 0; chip < kChips.size(); ++chip) {
    Assembler assembler("gfx" + kChips[chip].str());
    const CodeGenerator generator("gfx" + kChips[chip].str());
    const std::vector<Sample> samples = collectSamples(assembler);
    std::map<std::string, std::vector<Form>> forms;
    for (const Sample& sample : samples)
      for (const Form& form : describe(assembler, generator, sample)) forms[form.mnemonic].push_back(form);
    if (!assembler.isGfx9()) addFormsWithHalves("gfx" + kChips[chip].str(), generator, forms);
    for (const auto& [mnemonic, list] : forms) table[mnemonic][chip].forms = mergedTexts(list);
    for (const auto& [alias, mnemonic] : findAliases(assembler, samples, matcherNames))
      table[alias][chip] = {.aliasOf = mnemonic};
  }
  return table;
}

void write(const Table& table, llvm::raw_ostream& names, llvm::raw_ostream& forms) {
  names << kBanner;
  forms << kBanner;
  std::map<std::string, size_t> numbers;
  for (const auto& [mnemonic, meanings] : table) {
    std::vector<std::string> groups;
    for (size_t first = 0, last = 0; first < kChips.size(); first = ++last) {
      while (last + 1 < kChips.size() && meanings[last + 1] == meanings[first]) ++last;
      if (meanings[first] == Meaning{}) continue;
      std::string group = kChips[first].str() + (last > first ? "-" + kChips[last].str() : "") + ":";
      if (!meanings[first].aliasOf.empty()) group += " " + meanings[first].aliasOf;
      for (const std::string& form : meanings[first].forms) {
        const auto [entry, isNew] = numbers.try_emplace(form, numbers.size());
        if (isNew) forms << "/* " << entry->second << " */ \"" << form << "\",\n";
        group += " " + std::to_string(entry->second);
      }
      groups.push_back(group);
    }
    names << "{\"" << mnemonic << "\", \"" << llvm::join(groups, "; ") << "\"},\n";
  }
}

}  // namespace
}  // namespace asmopt::tools

int main(int argc, char** argv) {
  if (argc != 2) {
    llvm::errs() << "usage: generate-opcode-table DIRECTORY\n";
    return 2;
  }
  const asmopt::tools::Table table = asmopt::tools::readLlvm();
  std::error_code namesError;
  std::error_code formsError;
  llvm::raw_fd_ostream names(std::string(argv[1]) + "/opcode_names.inc", namesError);
  llvm::raw_fd_ostream forms(std::string(argv[1]) + "/opcode_forms.inc", formsError);
  if (namesError || formsError) {
    llvm::errs() << "cannot write to " << argv[1] << "\n";
    return 2;
  }
  asmopt::tools::write(table, names, forms);
  return 0;
}
