#include "parsers/metadata.h"

#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "ir/lines.h"

namespace asmopt {
namespace {

constexpr int kDeepestPath = 4;  // an alias can make a node its own child

/// The block as the assembler hands it to its YAML reader, with every byte where it was: comments in the
/// assembler's style are blanks. libyaml counts characters, so no byte may stand for a part of one.
std::string yamlOf(std::string_view block) {
  std::string yaml(block.substr(0, block.rfind(".end_amd")));
  bool inComment = false;
  bool inString = false;
  for (size_t at = 0; at < yaml.size(); ++at) {
    char& c = yaml[at];
    if (isLineBreak(c)) inComment = inString = false;
    inString ^= c == '"' && !inComment;
    inComment |= !inString && (c == ';' || (c == '/' && yaml[at + 1] == '/'));
    if (inComment || c == '\t') c = ' ';
    if (static_cast<unsigned char>(c) >= 0x7f) c = '_';
  }
  return yaml;
}

std::optional<int64_t> numberOf(std::string_view text) {
  const bool isHex = text.starts_with("0x");
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (isHex ? 2 : 0), text.data() + text.size(), value, isHex ? 16 : 10);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Without the quotes and escapes of YAML.
std::string scalarValue(const std::string& text) {
  yaml_parser_t parser{};
  yaml_document_t document{};
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  std::string value = text;
  if (yaml_parser_load(&parser, &document) != 0) {
    const yaml_node_t* root = yaml_document_get_root_node(&document);
    if (root != nullptr && root->type == YAML_SCALAR_NODE)
      value.assign(root->data.scalar.value, root->data.scalar.value + root->data.scalar.length);
    yaml_document_delete(&document);
  }
  yaml_parser_delete(&parser);
  return value;
}

class Document {
 public:
  Document(const Source& source, uint32_t statement)
      : statement_(statement),
        start_(source.statements[statement].codeEnd),
        block_(source.statements[statement].text().substr(start_)) {
    const std::string yaml = yamlOf(block_);
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml.data()), yaml.size());
    // Generators put keys of their own before the `---` of the assembler's document.
    while (yaml_parser_load(&parser_, &document_) != 0) {
      const yaml_node_t* root = yaml_document_get_root_node(&document_);
      if (root != nullptr && root->type == YAML_MAPPING_NODE) readKernels(*root);
      yaml_document_delete(&document_);
      if (root == nullptr) break;
    }
    yaml_parser_delete(&parser_);
  }

  std::vector<Settings> kernels;

 private:
  const yaml_node_t& node(int index) { return *yaml_document_get_node(&document_, index); }
  [[nodiscard]] std::string_view textOf(const yaml_node_t& node) const {
    return block_.substr(node.start_mark.index, node.end_mark.index - node.start_mark.index);
  }
  static std::span<const yaml_node_pair_t> pairsOf(const yaml_node_t& mapping) {
    return {mapping.data.mapping.pairs.start, mapping.data.mapping.pairs.top};
  }
  static std::span<const yaml_node_item_t> itemsOf(const yaml_node_t& sequence) {
    return {sequence.data.sequence.items.start, sequence.data.sequence.items.top};
  }

  void readKernels(const yaml_node_t& root) {
    for (const yaml_node_pair_t& pair : pairsOf(root)) {
      const std::string_view key = textOf(node(pair.key));
      if ((key != "amdhsa.kernels" && key != "Kernels") || node(pair.value).type != YAML_SEQUENCE_NODE)
        continue;
      for (const yaml_node_item_t item : itemsOf(node(pair.value)))
        flatten(node(item), "", 0, kernels.emplace_back());
    }
  }

  void flatten(const yaml_node_t& value, const std::string& path, int depth, Settings& out) {
    if (depth > kDeepestPath || ++nodesSeen_ > block_.size()) return;
    if (value.type == YAML_SCALAR_NODE) {
      out.all.push_back({path, std::string(textOf(value)), numberOf(textOf(value)), statement_,
                         start_ + static_cast<uint32_t>(value.start_mark.index)});
    } else if (value.type == YAML_SEQUENCE_NODE) {
      size_t index = 0;
      for (const yaml_node_item_t item : itemsOf(value))
        flatten(node(item), path + "." + std::to_string(index++), depth + 1, out);
    } else {
      for (const yaml_node_pair_t& pair : pairsOf(value)) {
        const std::string_view key = textOf(node(pair.key));
        flatten(node(pair.value), path + (key.starts_with('.') ? "" : ".") + std::string(key), depth + 1,
                out);
      }
    }
  }

  uint32_t statement_;
  uint32_t start_;
  std::string_view block_;
  yaml_parser_t parser_{};
  yaml_document_t document_{};
  size_t nodesSeen_ = 0;
};

}  // namespace

void readMetadata(const Source& source, uint32_t statement, MetadataByKernel& kernels) {
  for (Settings& entry : Document(source, statement).kernels) {
    const Setting* symbol = entry.find(".symbol");
    if (symbol == nullptr) symbol = entry.find(".Name");
    if (symbol == nullptr) continue;
    std::string name = scalarValue(symbol->text);
    if (name.ends_with(".kd")) name.resize(name.size() - 3);
    kernels.emplace(std::move(name), std::move(entry));
  }
}

}  // namespace asmopt
