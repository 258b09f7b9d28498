#include "trust/assembly_batch.h"

#include <fmt/core.h>

#include "object/llvm_tools.h"
#include "support/location.h"

namespace asmopt::trust {
namespace {

constexpr size_t kTextsPerRun = 200;

/// Empty if it assembles.
std::string complaintAbout(std::string_view text, Chip chip) {
  try {
    object::assemble(text, {.chip = chip}, false);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

/// Gives the kernel and its labels names that no other text of the run has.
std::string withOwnNames(std::string text, size_t number) {
  for (const std::string_view start : {".L", "\nk", ".globl k", ".type k", ".amdhsa_kernel k"})
    for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1))
      text.insert(at + start.size(), fmt::format("{}_", number));
  return text;
}

}  // namespace

void AssemblyBatch::add(uint64_t seed, Sample result) {
  waiting_[result.chip].push_back({seed, std::move(result.text)});
  if (waiting_[result.chip].size() == kTextsPerRun) assemble(result.chip);
}

std::vector<std::string> AssemblyBatch::finish() {
  for (const Chip chip : allOf<Chip>()) assemble(chip);
  return std::exchange(refusals_, {});
}

void AssemblyBatch::assemble(Chip chip) {
  const std::vector<Entry> entries = std::exchange(waiting_[chip], {});
  std::string all;
  for (size_t index = 0; index < entries.size(); ++index) all += withOwnNames(entries[index].text, index);
  const std::string together = entries.empty() ? "" : complaintAbout(all, chip);
  if (together.empty()) return;
  const size_t known = refusals_.size();
  for (const Entry& entry : entries)
    if (const std::string complaint = complaintAbout(entry.text, chip); !complaint.empty())
      refusals_.push_back(fmt::format("seed {}: {}", entry.seed, complaint));
  if (refusals_.size() == known)
    refusals_.push_back(fmt::format("the seeds from {} on, together: {}", entries.front().seed, together));
}

}  // namespace asmopt::trust
