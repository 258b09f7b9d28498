#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "ir/instruction.h"
#include "ir/kernel.h"
#include "isa/chip.h"
#include "support/location.h"

namespace asmopt {

/// The text as it was read, with all that the printer needs to give it back.
struct Source;
class FieldStore;

enum class LabelKind : uint8_t {
  Passive,   // nothing jumps here: a marker, or a label for debug information
  Target,    // a branch, jump or call in the file goes here, or may
  Kernel,    // a kernel starts here: nothing is pending
  Function,  // a function that follows the calling convention starts here
};

struct Label {
  std::string name;
  LabelKind kind = LabelKind::Passive;
  bool madeUp = false;  // for the target of a numeric offset; it is never printed
};

/// The operands of an `.exchange` directive.
struct Exchange {
  RegRange tile;
  uint32_t wave = 0;
  uint32_t mi = 0;
  RegRange unpack;  // empty without `unpack=`
  bool skip = false;

  bool operator==(const Exchange&) const = default;
};

/// Code that is not analysed, and why.
struct SkippedCode {
  uint32_t statement = kNone;
  uint32_t instructions = 0;  // instructions, or words where they cannot be told apart
  std::string reason;
};

/// Names one state of one program's code. No two states share a revision.
enum class Revision : uint64_t { None };
Revision newRevision();

/// One analysis of each type, kept for as long as the revision is the same. A reference to one ends with the
/// next edit.
class AnalysisCache {
 public:
  template <typename Analysis, typename Maker>
  const Analysis& at(Revision revision, const Maker& make) {
    Entry& entry = entries_[typeid(Analysis)];
    if (entry.revision != revision || !entry.analysis) entry = {revision, make()};
    return *static_cast<const Analysis*>(entry.analysis.get());
  }

  /// The last one that was made, of whichever revision. May be null.
  template <typename Analysis>
  [[nodiscard]] const Analysis* latest() {
    return static_cast<const Analysis*>(entries_[typeid(Analysis)].analysis.get());
  }

  template <typename Analysis>
  void outdate() {
    entries_[typeid(Analysis)].revision = Revision::None;
  }

 private:
  struct Entry {
    Revision revision = Revision::None;
    std::shared_ptr<const void> analysis;
  };
  std::map<std::type_index, Entry> entries_;
};

/// Where the code that was cut out of a file stands in it. See `splitIntoKernels`.
struct Origin {
  uint32_t firstId = 0;
  uint32_t items = kNone;        // smaller ids are those of the input
  std::vector<uint32_t> labels;  // the file's number for each
};

/// A file, or one kernel of it. The parser makes it, and from then on only an `Editor` changes it.
struct Program {
  Target target;
  std::shared_ptr<const Source> source;
  std::shared_ptr<FieldStore> fields;
  Origin origin;
  Revision revision = Revision::None;
  /// In text order. Code before the first Kernel or Function label is kernel entry code.
  std::vector<Instruction> items;
  std::vector<Label> labels;
  std::vector<Kernel> kernels;      // functions too, in text order
  bool hasStrayDescriptor = false;  // for a name that is no label, and so may stand for any
  Launch launch;
  std::vector<Exchange> exchanges;
  std::vector<SkippedCode> skipped;  // a kernel leaves these to its file

  /// Where computed jumps and calls go: item id to an index into `targetSets`, whose elements are sets of
  /// labels. A call that is not listed follows the calling convention. A jump that is not listed returns.
  std::map<uint32_t, uint32_t> computedTargets;
  std::vector<std::vector<uint32_t>> targetSets;

  std::multimap<uint32_t, std::string> allowedRules;  // from `allow=`, by item id
  std::vector<std::string> notes;
  uint32_t nextId = 0;

  /// A copy starts with those that have been made.
  mutable AnalysisCache analyses;

  /// The analysis of the code as it stands, which `make` returns as a `shared_ptr` if there is none.
  template <typename Analysis, typename Maker>
  const Analysis& cached(const Maker& make) const {
    return analyses.at<Analysis>(revision, make);
  }

  /// Whether the item runs code that is not in sight: it is not understood, or calls by the convention.
  [[nodiscard]] bool leadsOutOfSight(const Instruction& item) const {
    return item.kind == ItemKind::Opaque || (item.is(Trait::Call) && !computedTargets.contains(item.id));
  }
  [[nodiscard]] uint32_t positionOf(const Instruction& item) const {
    return static_cast<uint32_t>(&item - items.data());
  }
};

/// Where a statement stands in the input.
LocationChain locate(const Program& program, uint32_t statement);

/// The line of the top-level file that holds the statement, or the call or include that leads to it.
uint32_t topLevelLine(const Program& program, uint32_t statement);

/// Whether the item's fields are not those that were read from its line.
bool isRewritten(const Program& program, const Instruction& item);

/// The item's code after macro substitution, without comments and with single spaces.
std::string codeText(const Program& program, const Instruction& item);

}  // namespace asmopt
