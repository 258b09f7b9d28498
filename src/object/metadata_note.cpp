#include "object/metadata_note.h"

#include <yaml.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "object/bytes.h"

namespace asmopt::object {
namespace {

using nlohmann::json;

/// The library's reader recurses, so the depth is bounded before a tree is built.
class DepthLimit : public nlohmann::detail::json_sax_acceptor<json> {
 public:
  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
  bool start_object(size_t /*size*/) { return ++depth_ < kDeepest; }
  bool start_array(size_t /*size*/) { return ++depth_ < kDeepest; }
  bool end_object() { return depth_-- > 0; }
  bool end_array() { return depth_-- > 0; }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

 private:
  static constexpr int kDeepest = 32;
  int depth_ = 0;
};

json readNote(const std::string& note) {
  DepthLimit limit;
  if (!json::sax_parse(note, &limit, json::input_format_t::msgpack))
    damaged("its metadata is not MessagePack");
  json tree = json::from_msgpack(note);
  if (!tree.is_object()) damaged("its metadata is not a map");
  return tree;
}

void merge(json& all, const json& more) {
  for (const auto& [key, value] : more.items()) {
    json& known = all[key];
    if (known.is_null())
      known = value;
    else if (known.is_array() && value.is_array() && key != "amdhsa.version")
      known.insert(known.end(), value.begin(), value.end());
    else if (known != value)
      damaged("its metadata notes disagree on " + key);
  }
}

/// LLVM reads even a quoted scalar as a number or a truth value if it can, unless it has the tag `!str`.
bool needsTag(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const char* word : {"", "y", "n", "yes", "no", "on", "off", "true", "false", "nan", "inf", "infinity"})
    if (text == word) return true;
  return text.find_first_not_of("0123456789abcdefopx+-. ") == std::string::npos &&
         text.find_first_of("0123456789") <= 2;
}

class YamlWriter {
 public:
  YamlWriter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(&emitter_, append, &text_);
  }
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;

  std::string document(const json& tree) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 0));
    node(tree);
    emit(yaml_document_end_event_initialize(&event_, 0));
    emit(yaml_stream_end_event_initialize(&event_));
    return text_;
  }

 private:
  static int append(void* text, unsigned char* bytes, size_t size) {
    static_cast<std::string*>(text)->append(bytes, bytes + size);
    return 1;
  }

  void emit(int initialized) {
    if (initialized == 0 || yaml_emitter_emit(&emitter_, &event_) == 0)
      damaged("its metadata holds text that is not UTF-8");
  }

  void scalar(const std::string& text, bool tagged) {
    const auto bytesOf = [](const char* letters) { return reinterpret_cast<const yaml_char_t*>(letters); };
    // The assembler looks for its comments even here, except between double quotes.
    const bool quoted = text.find_first_of(";/#'\n") != std::string::npos;
    emit(yaml_scalar_event_initialize(&event_, nullptr, tagged ? bytesOf("!str") : nullptr,
                                      bytesOf(text.c_str()), static_cast<int>(text.size()), tagged ? 0 : 1,
                                      tagged ? 0 : 1,
                                      quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
  }

  void node(const json& value) {
    if (value.is_object()) {
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE));
      for (const auto& [key, member] : value.items()) {
        scalar(key, false);
        node(member);
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE));
      for (const json& element : value) node(element);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      const auto& text = value.get_ref<const std::string&>();
      scalar(text, needsTag(text));
    } else {
      scalar(value.dump(), false);
    }
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
};

}  // namespace

std::string metadataAsYaml(std::span<const std::string> notes) {
  if (notes.empty()) return "";
  json all = json::object();
  for (const std::string& note : notes) merge(all, readNote(note));
  return YamlWriter().document(all);
}

}  // namespace asmopt::object
