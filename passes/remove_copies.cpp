// A compiler copies where it failed to give two values one register: to build a tuple, to carry a value round
// a loop, or between VGPRs and AGPRs. If both can share a register, and the loop still has an order, the copy
// goes.
#include <algorithm>
#include <set>

#include "ir/forms/spelling.h"
#include "isa/table/relatives.h"
#include "passes/passes.h"
#include "regalloc/coalesce.h"

namespace asmopt {
namespace {

constexpr int kMostCopyRounds = 4;

/// Empty unless the instruction does nothing but copy between registers that can be reassigned.
std::vector<WordCopy> copiesOf(const Instruction& item, const LoopSite& /*site*/, Target target) {
  const CopyKind kind = item.fields->second == nullptr ? copyKindOf(item.opcode->mnemonic) : CopyKind::None;
  constexpr Encodings kPlain{Encoding::Sop, Encoding::E32, Encoding::E64, Encoding::Vop3p};
  if (kind == CopyKind::None || !kPlain.has(item.fields->form->encoding)) return {};
  const Spelling spelling = spellingsOf(item).front();
  const std::span<const SpelledOperand> operands = spelling.operands();
  const RegRange result = operands.front().regs;
  const auto isLikeResult = [&](const SpelledOperand& operand) {
    return operand.kind == SpelledOperand::Kind::Register && operand.decorations.empty() &&
           operand.regs.count == result.count && operand.regs.isVector() == result.isVector() &&
           isAssignable(operand.regs.end() - 1, target);
  };
  const auto sources = operands.subspan(kind == CopyKind::EqualSources ? 2 : 1);
  if (!isLikeResult(operands.front()) || !std::ranges::all_of(sources, isLikeResult)) return {};
  if (kind == CopyKind::EqualSources && sources.front().regs != sources.back().regs) return {};
  if (!(kind == CopyKind::ByHalves ? spelling.modifiers.hasOnly({"op_sel", "op_sel_hi"})
                                   : spelling.modifiers.hasOnly({})))
    return {};

  std::vector<WordCopy> copies;
  for (uint32_t word = 0; word < result.count; ++word) {
    const uint32_t from =
        kind == CopyKind::ByHalves
            ? sources[word].regs.first + (spelling.modifiers.valueOf("op_sel", 0) >> word & 1U)
            : sources.front().regs.first + word;
    copies.push_back({static_cast<Place>(result.first + word), static_cast<Place>(from)});
  }
  return copies;
}

class CopyRemover {
 public:
  CopyRemover(LoopBody& body, bool keepLoadsFree) : body_(body), keepLoadsFree_(keepLoadsFree) {}

  void run() {
    bool removed = true;
    for (int round = 0; round < kMostCopyRounds && std::exchange(removed, false); ++round) {
      std::set<std::tuple<uint32_t, uint32_t, int>> tried;
      for (uint32_t op = 0; op < body_.size(); ++op) {
        if (!body_.op(op).isCopy || !body_.stays(op)) continue;
        const LiftedValue& result = body_.values[resultOf(op)];
        const LiftedValue& source = body_.values[sourceOf(op).value];
        if (tried.emplace(result.tuple, source.tuple, result.offset - source.offset).second)
          removed |= tryToRemove(op);
      }
    }
  }

 private:
  [[nodiscard]] uint32_t resultOf(uint32_t copy) const { return body_.ports[copy].front().writes.front(); }
  [[nodiscard]] ValueRef sourceOf(uint32_t copy) const { return body_.ports[copy].back().reads.front(); }

  bool tryToRemove(uint32_t copy) {
    const uint32_t source = sourceOf(copy).value;
    if (!onlyJoinsRelatives(body_, body_.values[source], body_.values[resultOf(copy)])) return false;
    Attempt attempt(body_);
    bool works = shareRegister(body_, source, resultOf(copy));
    const uint32_t tuple = body_.values[source].tuple;
    for (uint32_t op = 0; works && op < body_.size(); ++op) {
      if (!body_.op(op).isCopy || !body_.stays(op)) continue;
      const LiftedValue& result = body_.values[resultOf(op)];
      const LiftedValue& read = body_.values[sourceOf(op).value];
      if (result.tuple == tuple && read.tuple == tuple && result.offset == read.offset)
        works = forward(op, attempt);
    }
    return attempt.keepIf(works);
  }

  bool forward(uint32_t copy, Attempt& attempt) {
    const uint32_t result = resultOf(copy);
    ValueRef source = sourceOf(copy);
    LiftedValue& lost = body_.values[result];
    LiftedValue& kept = body_.values[source.value];
    body_.fates[copy] = Fate::Removed;
    const bool circles = source.value == result;  // it is only ever a copy of itself
    if (circles) {
      lost.op = kNone;
      lost.home = lost.entry;
    } else if (lost.entry != kNowhere) {
      // The first trip reads something else than the source there.
      if (kept.entry != kNowhere || body_.isInvariant(source.value)) return false;
      if (keepLoadsFree_ && body_.op(kept.op).item->is(Trait::Vmem)) return false;
      kept.entry = lost.entry;
    }
    if (!circles) lost.tuple = kNone;
    forEachRef(body_, [&](ValueRef& ref) {
      if (ref.value == result)
        attempt.redirect(ref,
                         {source.value, static_cast<uint8_t>(circles ? 0 : ref.tripsAgo + source.tripsAgo)});
    });
    return true;
  }

  LoopBody& body_;
  bool keepLoadsFree_;
};

/// In the second variant, a copy stays if a load would then wait for the reader of its last result.
void removeCopies(LoopBody& body, const LoopSite& /*site*/, int variant) {
  CopyRemover(body, variant == 1).run();
}

}  // namespace

const Pass kRemoveCopiesPass =
    loopPass("remove-copies",
             "In loops, let instructions read the source of a v_mov or v_accvgpr copy, and drop the copy",
             {.copiesIn = copiesOf,
              .simplify = removeCopies,
              .renames = true,
              .variants = 2,
              .risk = LoopTransform::Risk::Dependences});

}  // namespace asmopt
