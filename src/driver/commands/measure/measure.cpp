// Times the candidates in turns, so that a drifting clock or temperature hits all alike, and compares their
// medians. An input that needs repairs is timed for comparison, but cannot win.
#include "driver/commands/measure/measure.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/commands/measure/candidates.h"
#include "driver/commands/measure/timed_command.h"
#include "driver/console.h"
#include "report/plain_text.h"
#include "support/programs.h"

namespace asmopt {
namespace {

struct Entry {
  Candidate candidate;
  bool mayWin = true;
  std::vector<double> times;  // sorted

  [[nodiscard]] bool isIn() const { return candidate.trouble.empty(); }
  [[nodiscard]] double median() const {
    return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  }
};

std::vector<Entry> entriesOf(JobState& job, const SplitFile& input) {
  std::vector<Entry> entries;
  bool hasInput = false;
  for (Candidate& candidate : makeCandidates(job, input)) {
    if (candidate.optimized.text == textOf(input.file)) {
      candidate.name = "input";
      hasInput = true;
    }
    entries.push_back({std::move(candidate)});
  }
  if (!hasInput)
    entries.push_back({{.name = "input", .optimized = {.text = std::string(textOf(input.file))}}, false});
  return entries;
}

void race(std::vector<Entry>& entries, const Options& options) {
  const ScratchFolder folder;
  double done = 0;
  for (int round = 1; round <= options.measureRuns; ++round) {
    for (Entry& entry : entries) {
      const double fraction = done++ / static_cast<double>(entries.size()) / options.measureRuns;
      if (!entry.isIn()) continue;
      const std::string what =
          fmt::format("measuring {}, run {} of {}", entry.candidate.name, round, options.measureRuns);
      logInfo(what);
      showProgress(what, fraction);
      // Written anew each time, since the command may have changed or moved it.
      const std::string path = fmt::format("{}{}.s", folder.path(), entry.candidate.name);
      writeWholeFile(path, entry.candidate.optimized.text);
      CommandTime outcome = timeCommand(options.measure, path, options.measureSeconds);
      entry.candidate.trouble = std::move(outcome.trouble);
      if (outcome.time)
        entry.times.insert(std::ranges::upper_bound(entry.times, *outcome.time), *outcome.time);
    }
  }
}

std::string describe(const Entry& entry) {
  if (!entry.isIn())
    return fmt::format("  {:16} dropped: {}\n", entry.candidate.name, printable(entry.candidate.trouble));
  return fmt::format("  {:16} median {:g}, from {:g} to {:g}{}\n", entry.candidate.name, entry.median(),
                     entry.times.front(), entry.times.back(), entry.mayWin ? "" : " (only for comparison)");
}

}  // namespace

OptimizedFile fastestByMeasuring(JobState& job, const SplitFile& input) {
  const Options& options = job.plan.options;
  std::vector<Entry> entries = entriesOf(job, input);
  job.result.timer.finished("candidates");
  race(entries, options);

  Entry* best = nullptr;
  std::string table;
  for (Entry& entry : entries) {
    if (!options.quiet || !entry.isIn()) table += describe(entry);
    if (entry.isIn() && entry.mayWin && (best == nullptr || entry.median() < best->median())) best = &entry;
  }
  if (!table.empty())
    job.result.trace += fmt::format("{}: measured:\n{}", printable(job.result.report.file), table);
  if (best == nullptr)
    throw InputError("--measure got a time for no candidate: " + entries.front().candidate.trouble,
                     {{job.result.report.file}});
  job.result.remark += fmt::format("{}kept '{}', the fastest measured", job.result.remark.empty() ? "" : "; ",
                                   best->candidate.name);
  return std::move(best->candidate.optimized);
}

}  // namespace asmopt
