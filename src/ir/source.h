// The text as it was read. The parser cuts it into statements, in the order in which the assembler would
// meet them; joining the statements of the top-level file gives the file back.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/instruction.h"
#include "support/location.h"

namespace asmopt {

enum class StatementKind : uint8_t {
  Blank,
  Comment,
  Off,    // `asm-opt: off`
  On,     // `asm-opt: on`
  Fence,  // `asm-opt: fence`
  Label,
  Instruction,
  Word,  // one operand of `.long` in a code section
  Directive,
  Loc,         // `.loc`
  File,        // `.file`
  Definition,  // a whole macro definition, `.purgem` or `.altmacro`: flat assembly has no use for it
  Call,        // a macro call, an `.include`, or a repeat with its whole body
  Control,     // `.if`, `.else`, `.endif` and the text that they skip
  Exit,        // `.exitm`
};

/// Usually one line. A label, and each word of `.long`, is a statement of its own.
struct Statement {
  const char* start = nullptr;
  uint32_t size = 0;       // with comments and the line ending
  uint32_t codeBegin = 0;  // the part without the space and comments around it
  uint32_t codeEnd = 0;
  uint32_t line = 0;
  uint32_t scope = 0;  // Call and Control statements belong to the scope that they make
  StatementKind kind = StatementKind::Blank;
  bool startsLine = true;

  [[nodiscard]] std::string_view text() const { return {start, size}; }
  [[nodiscard]] std::string_view code() const { return {start + codeBegin, codeEnd - codeBegin}; }
};

enum class ScopeKind : uint8_t { File, Macro, Repeat, Conditional };

/// The top-level file, or one use of an include, macro, repeat or conditional.
struct TextScope {
  ScopeKind kind = ScopeKind::File;
  bool countsUses = false;  // a macro with `\+`, whose text depends on how often it was called before
  uint32_t parent = kNone;
  uint32_t head = kNone;  // its first statement
  uint32_t file = 0;      // where its text is written
  uint32_t depth = 0;
};

struct SourceFile {
  std::string name;
  std::string_view text;
};

/// A name in an instruction or word that stood for a constant.
struct SymbolUse {
  uint32_t statement = 0;
  uint32_t offset = 0;  // in the statement's text
  uint32_t length = 0;
  uint32_t binding = 0;
};

/// One value of a symbol. It holds after statement `from`, up to statement `until`.
struct Binding {
  int64_t value = 0;
  uint32_t from = 0;
  uint32_t until = kNone;
};

/// An `lds=`, `sync=` or `allow=` comment, and the instruction or call that it speaks of.
struct AnnotationLink {
  uint32_t comment = 0;  // equals `subject` for a trailing comment
  uint32_t subject = 0;
  std::string text;  // from `asm-opt:` on
};

/// The markers of inline assembly around one instruction, or around none. Nothing is put between them.
struct Wrapper {
  uint32_t open = 0;  // statements
  uint32_t close = 0;
};

/// The room that a directive or an opaque item takes in its section.
struct Extent {
  static constexpr uint64_t kUnknown = std::numeric_limits<uint64_t>::max();

  uint64_t bytes = 0;
  uint64_t alignment = 1;
  uint64_t maxPadding = kUnknown;
  uint32_t section = kNone;  // set for a section switch
  uint32_t subsection = 0;
};

enum class OffsetKind : uint8_t {
  BranchDwords,  // signed 16 bits
  Bytes,         // a 32-bit literal
  NegatedBytes,  // the same, subtracted
  Prefetch,      // signed 24 bits; only a hint, so it has no label
};

/// A number in the code that is a distance, and must follow when sizes change.
struct CodeOffset {
  OffsetKind kind = OffsetKind::BranchDwords;
  uint32_t holder = 0;   // the id of the item that holds it; its `target` is where the distance ends
  uint32_t base = 0;     // the id of the item from whose end it counts
  int64_t distance = 0;  // in bytes, in the input
  int64_t rest = 0;      // the part of the distance that another operand adds
  uint32_t offset = 0;   // of the number in the statement's text
  uint32_t length = 0;
};

/// What the printer must know of an item as the parser made it. Ids are positions in the input.
struct Original {
  uint32_t statement = kNone;
  uint32_t lastStatement = kNone;  // differs for an instruction of several words
  uint32_t decoded = kNone;        // for words: their text in `Source::decoded`
  uint64_t address = 0;            // see `layOut`
  const Fields* fields = nullptr;
  bool reuseA = false;
  bool reuseB = false;
  bool madeUp = false;  // a label with no text; its statement is that of the item after it
};

/// In the first line of the text that is made from a code object.
constexpr std::string_view kDisassemblyMark = "// disassembled";

struct Source {
  std::deque<std::string> buffers;       // owns all text
  std::vector<SourceFile> files;         // the top-level file, then the includes
  std::vector<std::string> binaryFiles;  // those of `.incbin`
  std::vector<Statement> statements;
  std::vector<TextScope> scopes;
  uint32_t end = kNone;  // the `.end` statement, after which nothing is read
  std::string_view byteOrderMark;
  std::string_view lineEnding = "\n";
  bool isDisassembled = false;  // so the marks of inline assembly and scheduling barriers are lost
  bool reordered = false;       // subsections have put the items in another order than their statements

  /// An objdump listing as it came. The statements then hold its translation into assembly.
  std::string_view listing;
  std::vector<uint32_t> listingLines;  // for each line of the translation, the listing's line

  std::set<std::string, std::less<>> macroNames;
  bool usesMacroCounter = false;  // some macro or repeat holds `\@`

  std::vector<SymbolUse> symbolUses;  // by statement
  std::vector<Binding> bindings;
  std::vector<AnnotationLink> annotations;  // by subject
  std::map<uint32_t, uint32_t>
      markHosts;                         // an empty Off, On or Fence, and the statement it is written beside
  std::map<uint32_t, Extent> extents;    // by statement
  std::map<uint32_t, Wrapper> wrappers;  // by the statement of the item inside
  std::vector<std::pair<uint32_t, uint32_t>> words;  // statement and value
  std::vector<std::string> decoded;
  std::vector<CodeOffset> offsets;
  std::vector<Original> originals;  // by item id

  /// The scope whose text holds the statement.
  [[nodiscard]] uint32_t textScopeOf(uint32_t statement) const;
  /// `at` points into the statement's text; without it the place is the start of the code.
  [[nodiscard]] LocationChain locate(uint32_t statement, const char* at = nullptr) const;
  [[nodiscard]] uint32_t wordAt(uint32_t statement) const;
};

struct Program;
/// Null for an item that a pass has made.
const Original* originalOf(const Program& program, const Instruction& item);

/// Code without its block comments, and with single spaces.
std::string plainCode(std::string_view code);

}  // namespace asmopt
