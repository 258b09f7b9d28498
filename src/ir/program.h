#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/instruction.h"
#include "ir/kernel.h"
#include "isa/chip.h"
#include "support/location.h"

namespace asmopt {

/// The text as it was read, with all that the printer needs to give it back.
struct Source;
struct Cfg;
class FieldStore;
struct LdsFacts;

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

/// An analysis that is kept for as long as the revision is the same. A reference to it ends with the next
/// edit.
template <typename Analysis>
class Cached {
 public:
  template <typename Maker>
  const Analysis& at(Revision revision, const Maker& make) {
    if (revision != revision_ || !analysis_) {
      analysis_.reset();
      analysis_ = make();
      revision_ = revision;
    }
    return *analysis_;
  }

 private:
  Revision revision_ = Revision::None;
  std::shared_ptr<const Analysis> analysis_;
};

/// The parser makes it, and from then on only an `Editor` changes it.
struct Program {
  Target target;
  std::shared_ptr<const Source> source;
  std::shared_ptr<FieldStore> fields;
  Revision revision = Revision::None;
  /// In text order. Code before the first Kernel or Function label is kernel entry code.
  std::vector<Instruction> items;
  std::vector<Label> labels;
  std::vector<Kernel> kernels;      // functions too, in text order
  bool hasStrayDescriptor = false;  // for a name that is no label, and so may stand for any
  Launch launch;
  std::vector<Exchange> exchanges;
  std::vector<SkippedCode> skipped;

  /// Where computed jumps and calls go: item id to an index into `targetSets`, whose elements are sets of
  /// labels. A call that is not listed follows the calling convention. A jump that is not listed returns.
  std::map<uint32_t, uint32_t> computedTargets;
  std::vector<std::vector<uint32_t>> targetSets;

  std::multimap<uint32_t, std::string> allowedRules;  // from `allow=`, by item id
  std::vector<std::string> notes;
  uint32_t nextId = 0;

  mutable Cached<Cfg> cfg;  // see `cfgOf`
  /// See `ldsFactsOf`. Copies share it, so that the input is evaluated once for all who ask.
  std::shared_ptr<Cached<LdsFacts>> ldsFacts = std::make_shared<Cached<LdsFacts>>();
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
