#include "print/placement.h"

#include <algorithm>

namespace asmopt {
namespace {

/// Compilers continue a label's comment on the lines below it, and mark blocks that have no label.
bool speaksOfLineBelow(const Statement& comment) {
  constexpr size_t kTrailingColumn = 24;
  const size_t indent = comment.text().find_first_not_of(" \t");
  return indent < kTrailingColumn && !comment.text().substr(indent).starts_with("; %bb.");
}

}  // namespace

Placement::Placement(const Program& program)
    : items_(program.items),
      source_(*program.source),
      itemAt_(source_.statements.size(), kNone),
      stays_(items_.size()),
      vacated_(source_.statements.size()),
      open_(source_.scopes.size()) {
  open_[0] = true;
  for (const AnnotationLink& link : source_.annotations)
    if (link.comment != link.subject) subjects_[link.comment] = link.subject;
  for (uint32_t index = 0; index < source_.statements.size(); ++index) {
    const StatementKind kind = source_.statements[index].kind;
    if (kind == StatementKind::Off || kind == StatementKind::On)
      switches_[index] = kind == StatementKind::Off;
  }
  for (const auto& [inside, wrapper] : source_.wrappers) {
    if (wrapper.open != inside) openers_.insert(wrapper.open);
    closers_.insert(wrapper.close);
  }
  matchOriginals();
  chooseStaying();
  placeGuests();
  carryAnnotations();
}

/// True for the label of a numeric offset, which borrows the statement of the item after it.
bool Placement::hasNoText(uint32_t position) const {
  const Instruction& item = items_[position];
  return item.kind == ItemKind::Label && item.id < source_.originals.size() &&
         source_.originals[item.id].madeUp;
}

uint64_t Placement::orderOf(uint32_t position) const {
  return 2 * uint64_t{items_[position].statement} + (hasNoText(position) ? 1 : 2);
}

void Placement::matchOriginals() {
  const std::vector<Original>& all = source_.originals;
  originals_.assign(items_.size(), nullptr);
  // Of several items from one statement, the one that has kept its id is the original.
  for (const bool byId : {true, false}) {
    for (uint32_t position = 0; position < items_.size(); ++position) {
      const Instruction& item = items_[position];
      if (hasNoText(position)) originals_[position] = &all[item.id];
      if (item.statement == kNone || hasNoText(position) || itemAt_[item.statement] != kNone) continue;
      if (byId && (item.id >= all.size() || all[item.id].statement != item.statement)) continue;
      itemAt_[item.statement] = position;
      originals_[position] =
          byId ? &all[item.id] : &std::ranges::upper_bound(all, item.statement, {}, &Original::statement)[-1];
    }
  }
  for (const Original& original : all)
    if (!original.madeUp && itemAt_[original.statement] == kNone)
      vacate(original.statement, original.lastStatement);
}

void Placement::vacate(uint32_t first, uint32_t last) {
  rearranged_ = true;
  for (uint32_t statement = first; statement <= last; ++statement) {
    vacated_[statement] = true;
    open(source_.statements[statement].scope);
  }
}

void Placement::open(uint32_t scope) {
  for (; !open_[scope]; scope = source_.scopes[scope].parent) open_[scope] = true;
}

/// Among the items in [begin, end) whose order lies between `low` and `high`, the most that are in order.
void Placement::keepLongestRun(uint32_t begin, uint32_t end, uint64_t low, uint64_t high, bool withNote) {
  std::vector<uint32_t> tails;  // for each length, the run of that length with the lowest end
  std::vector<uint32_t> previous(end - begin, kNone);
  for (uint32_t position = begin; position < end; ++position) {
    if (originals_[position] == nullptr || (items_[position].note != kNone) != withNote) continue;
    const uint64_t order = orderOf(position);
    if (order <= low || order >= high) continue;
    auto tail = tails.end();
    if (!tails.empty() && orderOf(tails.back()) > order)
      tail = std::ranges::lower_bound(tails, order, {}, [&](uint32_t other) { return orderOf(other); });
    if (tail != tails.begin()) previous[position - begin] = tail[-1];
    (tail == tails.end() ? tails.emplace_back() : *tail) = position;
  }
  for (uint32_t position = tails.empty() ? kNone : tails.back(); position != kNone;
       position = previous[position - begin])
    stays_[position] = true;
}

/// Only instructions move, and barriers that let some cross. Those with a note are the ones that a pass says
/// it moved, so they yield first.
void Placement::chooseStaying() {
  for (uint32_t position = 0; position < items_.size(); ++position) {
    const Instruction& item = items_[position];
    const bool mayMove = item.isInstruction() || (item.kind == ItemKind::Boundary && item.imm != 0);
    stays_[position] = originals_[position] != nullptr && (!mayMove || item.pinned);
  }
  for (const bool withNote : {false, true}) {
    uint32_t begin = 0;
    uint64_t low = 0;
    for (uint32_t end = 0; end <= items_.size(); ++end) {
      if (end < items_.size() && !stays_[end]) continue;
      const uint64_t high = end < items_.size() ? orderOf(end) : UINT64_MAX;
      if (begin < end) keepLongestRun(begin, end, low, high, withNote);
      begin = end + 1;
      low = high;
    }
  }
}

uint32_t Placement::leadOf(uint32_t statement) const {
  const std::vector<Statement>& statements = source_.statements;
  if (statement == statements.size()) return statement;
  const StatementKind kind = statements[statement].kind;
  if (kind != StatementKind::Instruction && kind != StatementKind::Word && kind != StatementKind::Call)
    return statement;
  const auto wrapper = source_.wrappers.find(statement);
  uint32_t lead = wrapper != source_.wrappers.end() ? wrapper->second.open : statement;
  const uint32_t scope = scopeBefore(lead);
  for (; lead > 0 && statements[lead].startsLine; --lead) {
    const Statement& above = statements[lead - 1];
    const auto subject = subjects_.find(lead - 1);
    const bool attached =
        above.kind == StatementKind::Comment
            ? (subject == subjects_.end() ? speaksOfLineBelow(above) : subject->second == statement)
            : above.kind == StatementKind::Loc || above.size == 0;
    const bool mark = above.size == 0 && above.kind != StatementKind::Blank;
    const bool marker = itemAt_[lead - 1] != kNone || closers_.contains(lead - 1);
    if (!attached || mark || marker || above.scope != scope) break;
  }
  return lead;
}

uint32_t Placement::endOf(const Original& original) const {
  const auto wrapper = source_.wrappers.find(original.statement);
  return wrapper != source_.wrappers.end() ? wrapper->second.close : original.lastStatement;
}

/// The scope in which text that is put before the statement would stand.
uint32_t Placement::scopeBefore(uint32_t statement) const {
  if (statement == source_.statements.size()) return 0;
  const uint32_t scope = source_.statements[statement].scope;
  return source_.scopes[scope].head == statement ? source_.scopes[scope].parent : scope;
}

/// The guests go outside as many calls as they can, and outside `off`. They keep close to the instruction
/// after them if there is one, and else to the item before.
uint32_t Placement::chooseGap(uint32_t begin, uint32_t end) const {
  uint32_t low = 0;
  if (begin > 0)
    low = hasNoText(begin - 1) ? leadOf(items_[begin - 1].statement) : endOf(*originals_[begin - 1]) + 1;
  const auto count = std::min(static_cast<uint32_t>(source_.statements.size()), source_.end);
  low = std::min(low, count);
  const uint32_t high = std::clamp(end < items_.size() ? leadOf(items_[end].statement) : count, low, count);
  const bool late = begin == 0 || (end < items_.size() && items_[end].isInstruction() && !items_[end].pinned);

  uint32_t best = low;
  uint64_t lowestCost = UINT64_MAX;
  for (uint32_t statement = low; statement <= high; ++statement) {
    const auto next = switches_.lower_bound(statement);
    const bool off = next != switches_.begin() && std::prev(next)->second;
    const uint64_t cost = source_.scopes[scopeBefore(statement)].depth + (off ? uint64_t{UINT32_MAX} : 0);
    if (cost < lowestCost || (late && cost == lowestCost)) {
      best = statement;
      lowestCost = cost;
    }
  }
  return best < high ? std::max(low, leadOf(best)) : best;
}

void Placement::placeGuests() {
  for (uint32_t begin = 0; begin < items_.size(); ++begin) {
    if (stays_[begin]) continue;
    uint32_t end = begin;
    for (; end < items_.size() && !stays_[end]; ++end)
      if (const Original* moved = originals_[end]) vacate(leadOf(moved->statement), endOf(*moved));
    guests_.push_back({chooseGap(begin, end), begin, end});
    open(scopeBefore(guests_.back().before));
    rearranged_ = true;
    begin = end;
  }
}

/// An annotation that is not directly above its subject would pass to any work that comes between them.
void Placement::carryAnnotations() {
  for (const auto& [comment, subject] : subjects_) {
    if (comment >= leadOf(subject) || source_.statements[comment].kind != StatementKind::Comment) continue;
    bool parted = vacated_[subject];
    for (auto run = std::ranges::upper_bound(guests_, comment, {}, &Guests::before);
         run != guests_.end() && run->before <= subject; ++run) {
      parted |= std::any_of(items_.begin() + run->begin, items_.begin() + run->end,
                            [](const Instruction& item) { return item.isWork(); });
    }
    if (!parted) continue;
    vacate(comment, comment);
    open(scopeBefore(subject));
    carried_.emplace(subject, comment);
  }
}

void Placement::finish(bool expandAll) {
  const std::vector<TextScope>& scopes = source_.scopes;
  if (expandAll) open_.assign(scopes.size(), true);
  // What is said of a call is repeated on its instructions once it is open.
  for (const auto& [comment, subject] : subjects_) {
    const Statement& call = source_.statements[subject];
    if (call.kind == StatementKind::Call && open_[call.scope] &&
        source_.statements[comment].kind == StatementKind::Comment)
      vacate(comment, comment);
  }
  bool lostCount = false;
  for (uint32_t scope = 1; scope < scopes.size(); ++scope) {
    lostCount |= scopes[scope].countsUses && open_[scope];
    if (scopes[scope].countsUses && lostCount) open(scope);
  }
  // In a macro, a conditional may hold `.exitm`, or text that only makes sense for other arguments.
  for (uint32_t scope = 1; scope < scopes.size(); ++scope) {
    if (scopes[scope].kind != ScopeKind::Conditional) continue;
    const uint32_t owner = source_.textScopeOf(scopes[scope].head);
    if (scopes[owner].kind != ScopeKind::File && open_[owner]) open_[scope] = true;
  }
}

}  // namespace asmopt
