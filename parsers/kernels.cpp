#include "parsers/kernels.h"

#include <array>

#include "ir/lines.h"
#include "parsers/language/line_scanner.h"
#include "parsers/metadata.h"

namespace asmopt {
namespace {

// LLVM's AMDGPUUsage, "Function Resource Usage".
constexpr std::array<std::string_view, 10> kResourceSymbols{
    ".num_vgpr", ".num_agpr",          ".numbered_sgpr",       ".num_named_barrier", ".private_seg_size",
    ".uses_vcc", ".uses_flat_scratch", ".has_dyn_sized_stack", ".has_recursion",     ".has_indirect_call"};

void evaluate(Draft& draft, Setting& setting) {
  const std::string code = plainCode(setting.text);
  std::string_view rest = code;
  try {
    draft.symbols.beginStatement(setting.statement, code.data(), false);
    const Value value = draft.symbols.readValue(rest);
    if (value.isConstant() && rest.empty()) setting.value = value.number;
  } catch (const SyntaxError&) {
    setting.value.reset();
  }
}

Settings resourcesOf(Draft& draft, const std::string& kernel) {
  Settings resources;
  for (const std::string_view suffix : kResourceSymbols) {
    uint32_t symbol = draft.symbols.find(kernel + std::string(suffix));
    if (symbol == kNone) symbol = draft.symbols.find(".L" + kernel + std::string(suffix));
    const uint32_t statement = symbol == kNone ? kNone : draft.symbols[symbol].statement;
    if (statement == kNone) continue;
    const std::string_view code = draft.source->statements[statement].code();
    resources.all.push_back(readSetting(draft, suffix, statement, code.substr(code.find_first_of(",=") + 1)));
  }
  return resources;
}

}  // namespace

Setting readSetting(Draft& draft, std::string_view name, uint32_t statement, std::string_view text) {
  text = lex::trimmed(text);
  Setting setting{.name = std::string(name),
                  .text = std::string(text),
                  .statement = statement,
                  .offset = static_cast<uint32_t>(text.data() - draft.source->statements[statement].start)};
  evaluate(draft, setting);
  return setting;
}

Settings readKernelCode(Draft& draft, uint32_t statement) {
  const Statement block = draft.source->statements[statement];
  Settings fields;
  for (std::string_view rest = block.text().substr(block.codeEnd); !rest.empty();) {
    std::string_view line = withoutLineEnding(lex::take(rest, firstLine(rest).size()));
    line = line.substr(0, std::min(line.find(';'), line.find("//")));
    if (const size_t equals = line.find('='); equals != std::string_view::npos && equals + 1 < line.size())
      fields.all.push_back(
          readSetting(draft, lex::trimmed(line.substr(0, equals)), statement, line.substr(equals + 1)));
  }
  return fields;
}

void finishDescriptors(Draft& draft) {
  for (auto& [name, declaration] : draft.declarations)
    for (Setting& setting : declaration.descriptor.all)
      if (!setting.value) evaluate(draft, setting);
}

void collectKernels(Draft& draft) {
  MetadataByKernel metadata;
  for (const uint32_t statement : draft.metadataBlocks) readMetadata(*draft.source, statement, metadata);
  Program& program = draft.program;
  for (uint32_t index = 0; index < program.labels.size(); ++index) {
    const Label& label = program.labels[index];
    if (label.kind != LabelKind::Kernel && label.kind != LabelKind::Function) continue;
    Kernel& kernel =
        program.kernels.emplace_back(Kernel{.label = index, .resources = resourcesOf(draft, label.name)});
    if (const auto declared = draft.declarations.find(label.name); declared != draft.declarations.end())
      kernel.descriptor = std::exchange(declared->second.descriptor, {});
    if (auto entry = metadata.extract(label.name)) kernel.metadata = std::move(entry.mapped());
  }
  program.hasStrayDescriptor = std::ranges::any_of(
      draft.declarations, [](const auto& entry) { return !entry.second.descriptor.all.empty(); });
}

}  // namespace asmopt
