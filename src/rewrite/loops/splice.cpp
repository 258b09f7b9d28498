#include "rewrite/loops/splice.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "ir/fields.h"
#include "ir/fillers.h"
#include "ir/wave_modes.h"
#include "isa/relatives.h"

namespace asmopt::loops {
namespace {

bool meetsOtherPaths(const Instruction& item) {
  return item.is(Trait::Branch) || item.kind == ItemKind::Label;
}

/// The setting that serves the longest run of lines from `first` on. Where paths meet it must be `common`.
uint8_t banksFrom(std::span<const Line> lines, std::optional<uint8_t> common) {
  BankNeed run;
  for (const Line& line : lines) {
    const BankNeed need =
        meetsOtherPaths(line.item) && common ? BankNeed{0xff, *common} : bankNeed(line.item);
    if (((run.value ^ need.value) & run.mask & need.mask) != 0) break;
    run.mask |= need.mask;
    run.value |= need.value;
  }
  return run.value;
}

/// Appends lines with the drafts that go before them.
class Writer {
 public:
  Writer(const NewLoop& loop, const LoopSite& site, Target target)
      : hasBanks_(target.has(Feature::VgprBanks)),
        common_(hasBanks_ ? banksFrom(loop.kernel, std::nullopt) : uint8_t{0}),
        place_(site.body.back()) {
    place_.banks = common_;
  }

  void startAt(const Instruction& head) {
    place_.banks = head.banks;
    if (head.banksInDoubt) items.push_back(draftSetBanks(head.banks, head.banks, head));
  }
  void setBanks(uint8_t banks) {
    if (banks != place_.banks) items.push_back(draftSetBanks(banks, place_.banks, place_));
    place_.banks = banks;
  }
  void wait(const WaitCounts& counts) { draftWaits(counts, place_, items); }

  void write(std::span<const Line> lines) {
    for (; !lines.empty(); lines = lines.subspan(1)) {
      const Instruction& item = lines.front().item;
      wait(lines.front().waits);
      if (hasBanks_ && meetsOtherPaths(item)) setBanks(common_);
      if (hasBanks_ && !bankNeed(item).metBy(place_.banks)) setBanks(banksFrom(lines, common_));
      items.push_back(item);
      items.back().banks = place_.banks;
      items.back().banksInDoubt = false;
      items.back().mode = place_.mode;
    }
  }
  void write(const Instruction& item) { write(std::array{Line{item}}); }

  std::vector<Instruction> items;

 private:
  bool hasBanks_;
  uint8_t common_;
  Instruction place_;  // has the wave's state
};

class Splicer {
 public:
  Splicer(Editor& editor, const LoopSite& site, NewLoop loop)
      : editor_(editor),
        program_(editor.program()),
        site_(site),
        loop_(std::move(loop)),
        head_(program_.items[site.head]),
        name_(program_.labels[head_.target].name) {}

  Splice run(Queues inFlight) {
    WaitCounts all;
    inFlight.forEach([&](Queue queue) { all.set(counterOf(queue, program_.target), 0); });
    nameLines();
    const Instruction top = site_.labelIsShared ? newLabel("kernel") : head_;
    const Instruction bottom = newLabel("epilogue");
    // The loop's alignment stays with its kernel.
    const bool isAligned =
        !site_.labelIsShared && site_.begin > 0 && isAlignment(program_.items[site_.begin - 1]);

    Writer writer(loop_, site_, program_.target);
    // Labels stay in the order of the text.
    std::copy_if(program_.items.begin() + site_.begin, program_.items.begin() + site_.head,
                 std::back_inserter(writer.items),
                 [this](const Instruction& item) { return isPassiveLabel(item); });
    if (site_.labelIsShared) writer.items.push_back(head_);
    writer.startAt(*std::ranges::find_if(site_.trip, &Instruction::isInstruction));
    writer.wait(all);
    writer.write(loop_.entry);
    if (!loop_.prologue.empty()) turn(loop_.prologue.back().item, !site_.branchLeaves, bottom.target);
    writer.write(loop_.prologue);
    writer.write(top);
    if (isAligned) writer.items.insert(writer.items.end() - 1, program_.items[site_.begin - 1]);
    const size_t kernelBegin = writer.items.size();
    if (site_.branchLeaves || site_.labelIsShared)
      turn(loop_.kernel.back().item, site_.branchLeaves, top.target);
    writer.write(loop_.kernel);
    keepPassiveLabels(writer.items, kernelBegin);
    if (!loop_.prologue.empty()) writer.write(bottom);
    writer.write(loop_.epilogue);
    writer.wait(all);
    writer.write(loop_.exit);
    writer.setBanks(site_.body.back().banks);
    if (!site_.exitFollows) {
      Instruction& jump =
          writer.items.emplace_back(editor_.buildBranch("s_branch", site_.body.back().target));
      jump.banks = site_.body.back().banks;
      jump.mode = site_.body.back().mode;
    }
    for (Instruction& item : writer.items)
      if (item.isFiller())
        editor_.finishFiller(item,
                             item.waits == all ? "the loop keeps its own count of what is in flight" : "");
    return {site_.begin - (isAligned ? 1 : 0), site_.end, top.target, std::move(writer.items)};
  }

 private:
  [[nodiscard]] bool isAlignment(const Instruction& item) const {
    return item.kind == ItemKind::Boundary && codeText(program_, item).find("align") != std::string::npos;
  }

  [[nodiscard]] bool isPassiveLabel(const Instruction& item) const {
    return item.kind == ItemKind::Label && program_.labels[item.target].kind == LabelKind::Passive;
  }

  Instruction newLabel(std::string_view part) {
    const std::string_view bare = std::string_view(name_).substr(name_.starts_with(".L") ? 2 : 0);
    std::string name = fmt::format(".L{}_{}", bare, part);
    std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; });
    return editor_.buildLabel(name);
  }

  void turn(Instruction& branch, bool opposite, uint32_t label) {
    const std::string_view mnemonic = branch.opcode->mnemonic;
    branch = editor_.buildBranch(opposite ? oppositeBranch(mnemonic) : mnemonic, label);
  }

  /// The kernel's lines are the input's. Those of the other parts are copies, with labels of their own.
  void nameLines() {
    std::set<uint32_t> ahead;
    for (const Line& line : loop_.prologue) ahead.insert(line.node);
    const uint32_t early = editor_.addNote("runs a trip ahead");
    for (Line& line : loop_.kernel)
      if (ahead.contains(line.node) && &line != &loop_.kernel.back() && line.item.isInstruction())
        line.item.note = early;
    std::set<uint32_t> used;
    const auto name = [&](Lines& lines, std::string_view what) {
      const uint32_t note = what.empty() ? kNone : editor_.addNote(fmt::format("{} {}", what, name_));
      for (Line& line : lines) {
        if (!used.insert(line.item.id).second) line.item.id = editor_.newId();
        if (note != kNone && line.item.isInstruction()) line.item.note = note;
      }
    };
    name(loop_.kernel, "");
    name(loop_.entry, "once before");
    name(loop_.prologue, "prologue of");
    name(loop_.epilogue, "epilogue of");
    name(loop_.exit, "once after");
    // A span's labels go with it, wherever it stands in the text.
    for (Lines* lines : {&loop_.prologue, &loop_.kernel}) renewLabels(*lines);
  }

  void renewLabels(Lines& lines) {
    std::map<uint32_t, uint32_t> renewed;
    for (Line& line : lines) {
      if (line.item.kind != ItemKind::Label) continue;
      const Instruction label = newLabel("skip");
      renewed[line.item.target] = label.target;
      line.item = label;
    }
    for (Line& line : lines)
      if (line.item.is(Trait::Branch) && renewed.contains(line.item.target))
        turn(line.item, false, renewed[line.item.target]);
  }

  /// Debug information may name them. Each keeps its share of the way through the loop.
  void keepPassiveLabels(std::vector<Instruction>& items, size_t begin) const {
    const size_t length = items.size() - 1 - begin;
    for (uint32_t at = site_.end; at-- > site_.head + 1;) {
      Instruction label = program_.items[at];
      if (!isPassiveLabel(label)) continue;
      const size_t place =
          site_.hasBoundary ? begin : begin + length * (at - site_.begin) / (site_.end - site_.begin);
      label.banks = items[place].banks;
      items.insert(items.begin() + static_cast<ptrdiff_t>(place), label);
    }
  }

  Editor& editor_;
  const Program& program_;
  const LoopSite& site_;
  NewLoop loop_;
  Instruction head_;
  std::string name_;
};

}  // namespace

std::vector<Instruction> draftKernel(const NewLoop& loop, const LoopSite& site, Target target) {
  Writer writer(loop, site, target);
  writer.write(loop.kernel);
  return std::move(writer.items);
}

Splice spliceLoop(Editor& editor, const LoopSite& site, NewLoop loop, Queues inFlight) {
  return Splicer(editor, site, std::move(loop)).run(inFlight);
}

}  // namespace asmopt::loops
