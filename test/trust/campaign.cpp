// The long runs that test/README.md describes. The tests run a slice of the same.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>

#include "parsers/parser.h"
#include "support/files.h"
#include "trust/assembly_batch.h"
#include "trust/loop_generator.h"
#include "trust/mutator.h"
#include "trust/trial.h"
#include "verify/validate/validator.h"

namespace asmopt::trust {
namespace {

constexpr std::string_view kUsage = R"(usage:
  trust_campaign show SEED                      print a generated program
  trust_campaign programs FIRST COUNT [FOLDER]  try COUNT seeds; shrink and print each kind of failure
  trust_campaign loop SEED                      print a generated loop
  trust_campaign loops FIRST COUNT              try COUNT of those with the passes of -O3
  trust_campaign assemble FIRST COUNT           only run -O3 on those, and llvm-mc on the results
  trust_campaign mutants COUNT FOLDER FILE...   validate COUNT faulty edits of the files
  trust_campaign rewritten COUNT FOLDER FILE... validate COUNT faulty edits of what -O3 makes of the files
  trust_campaign swaps COUNT FOLDER FILE...     validate COUNT swaps of independent neighbours
FOLDER gets pairs of texts and their list, pairs.tsv, for judge_pairs.py.
)";

constexpr int kShrunkPerKind = 2;
constexpr uint64_t kProgressEvery = 1000;
constexpr uint64_t kSecondRunEvery = 5;  // seeds

/// Pairs of texts for an outside judge.
class PairFolder {
 public:
  explicit PairFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::filesystem::create_directories(folder_);
    list_.exceptions(std::ios::failbit | std::ios::badbit);
    list_.open(folder_ / "pairs.tsv");
  }

  std::string write(const std::string& name, const std::string& text) {
    std::ofstream file(folder_ / name);
    if (!(file << text)) throw std::runtime_error("cannot write " + (folder_ / name).string());
    return std::filesystem::absolute(folder_ / name);
  }
  void add(Chip chip, const std::string& original, const std::string& result, std::string_view kind,
           std::string_view verdict) {
    list_ << fmt::format("{}\t{}\t{}\t{}\t{}\n", chipName(chip), original, result, kind, verdict);
  }

 private:
  std::filesystem::path folder_;
  std::ofstream list_;
};

/// Returns how many there are.
size_t printRefusals(AssemblyBatch& batch) {
  const std::vector<std::string> refusals = batch.finish();
  for (const std::string& refusal : refusals) fmt::print("{}\n", refusal);
  return refusals.size();
}

int assembleLoops(uint64_t first, uint64_t count) {
  const Plan plan = planFor(setupNamed("O3"));
  AssemblyBatch batch;
  size_t failed = 0;
  size_t rewritten = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    if (seed > first && seed % kProgressEvery == 0) fmt::print(stderr, "at seed {}\n", seed);
    const Sample sample = generateLoop(seed);
    JobResult result = runOnText(plan, sample.text);
    rewritten += result.changedRegisters ? 1 : 0;
    if (result.status == ExitStatus::Done) {
      batch.add(seed, {sample.chip, std::move(result.assembly)});
    } else {
      fmt::print("seed {}: the run exits {}\n", seed, static_cast<int>(result.status));
      ++failed;
    }
  }
  failed += printRefusals(batch);
  fmt::print("{} loops, {} with other registers or trips, {} failed\n", count, rewritten, failed);
  return failed == 0 ? 0 : 1;
}

int tryPrograms(bool loops, uint64_t first, uint64_t count, std::optional<PairFolder> pairs) {
  std::map<std::string, int> failures;
  std::map<std::string_view, std::pair<int, int>> runs;  // all, and those that moved code
  AssemblyBatch batch;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    if (seed > first && seed % kProgressEvery == 0) fmt::print(stderr, "at seed {}\n", seed);
    const Sample sample = loops ? generateLoop(seed) : generateSample(seed);
    for (const Setup* chosen : loops ? std::vector{&loopSetupFor(seed)} : setupsFor(seed, sample.chip)) {
      const Setup& setup = *chosen;
      const Trial trial = tryOut(sample, setup, seed % kSecondRunEvery == 0);
      ++runs[setup.name].first;
      if (!trial.failure) {
        if (loops) batch.add(seed, {sample.chip, trial.output});
        runs[setup.name].second +=
            trial.rewroteLoop || (!loops && isReordered(sample.chip, sample.text, trial.output)) ? 1 : 0;
        // The schedulers take turns.
        if (pairs && !sample.hasUnknownCode() && !trial.rewroteLoop &&
            setup.name == mainSetups()[1 + seed / 9 % 3].name)
          pairs->add(sample.chip, pairs->write(fmt::format("{}.s", seed), sample.text),
                     pairs->write(fmt::format("{}.out.s", seed), trial.output), setup.name, "accepted");
        continue;
      }
      fmt::print("seed {} fails, setup {}: {}\n", seed, setup.name, trial.failure->kind);
      if (failures[fmt::format("{}: {}", setup.name, trial.failure->kind)]++ >= kShrunkPerKind) continue;
      const Sample small = shrink(sample, setup, trial.failure->kind);
      const Trial shrunk = tryOut(small, setup);
      fmt::print("=== seed {}, setup {}: {}\n{}--- result\n{}--- {}\n", seed, setup.name, trial.failure->kind,
                 small.text, shrunk.output, shrunk.failure.value().detail);
      std::fflush(stdout);
    }
  }
  if (const size_t refused = printRefusals(batch)) failures["llvm-mc refuses it"] = static_cast<int>(refused);
  for (const auto& [name, tally] : runs)
    fmt::print("{}: {} runs, {} moved code\n", name, tally.first, tally.second);
  for (const auto& [kind, times] : failures) fmt::print("FAILED {} times: {}\n", times, kind);
  fmt::print("{} programs, {} kinds of failure\n", count, failures.size());
  return failures.empty() ? 0 : 1;
}

/// The mutations and the files take turns until there are `count` edited texts. With `rewritten`, it edits
/// what -O3 makes of each file.
int tryEdits(bool rewritten, std::span<const Mutation> mutations, size_t count, PairFolder pairs,
             std::span<const std::string> files) {
  constexpr size_t kAttemptsPerEdit = 20;
  std::vector<Mutator> mutators;
  std::vector<Program> originals;
  std::vector<std::string> names;
  const Plan plan = planFor({.arguments = {"-O3"}});
  for (const std::string& file : files) {
    mutators.emplace_back(rewritten ? runOnText(plan, fileText(file)).assembly : fileText(file));
    originals.push_back(parseProgram(fileText(file), file, {}));
    names.push_back(file);
    if (!rewritten || validateAnyChange(originals.back(), mutators.back().program(), {}).empty()) continue;
    // Any mutant of it would be rejected too, which shows nothing.
    fmt::print("left out, as its result is proved only step by step: {}\n", file);
    mutators.pop_back();
    originals.pop_back();
    names.pop_back();
  }
  if (names.empty()) throw std::runtime_error("no file is left to edit");
  std::map<std::string_view, std::pair<int, int>> tally;  // made, rejected
  Random random(1);
  for (size_t made = 0, attempt = 0; made < count && attempt < kAttemptsPerEdit * count; ++attempt) {
    const Mutation mutation = mutations[made % mutations.size()];
    const size_t file = static_cast<size_t>(random.below(static_cast<int>(names.size())));
    const std::optional<std::string> text = mutators[file].mutate(mutation, random);
    if (!text) continue;
    const Program& original = originals[file];
    const Program mutant = parseProgram(*text, "mutant.s", {});
    const auto findings =
        rewritten ? validateAnyChange(original, mutant, {}) : validate(original, mutant, {});
    pairs.add(original.target.chip, std::filesystem::absolute(names[file]),
              pairs.write(fmt::format("{}.s", made++), *text), mutationName(mutation),
              findings.empty() ? "accepted" : findings.front().rule);
    ++tally[mutationName(mutation)].first;
    tally[mutationName(mutation)].second += findings.empty() ? 0 : 1;
  }
  for (const auto& [name, counts] : tally)
    fmt::print("{}: {} made, {} rejected\n", name, counts.first, counts.second);
  return 0;
}

int runCampaign(const std::vector<std::string>& words) {
  const std::string verb = words.empty() ? "" : words[0];
  if ((verb == "show" || verb == "loop") && words.size() == 2) {
    fmt::print("{}", (verb == "loop" ? generateLoop : generateSample)(std::stoull(words[1])).text);
    return 0;
  }
  if ((verb == "programs" || verb == "loops") && (words.size() == 3 || words.size() == 4))
    return tryPrograms(verb == "loops", std::stoull(words[1]), std::stoull(words[2]),
                       words.size() == 4 ? std::optional<PairFolder>(words[3]) : std::nullopt);
  if (verb == "assemble" && words.size() == 3)
    return assembleLoops(std::stoull(words[1]), std::stoull(words[2]));
  if ((verb == "mutants" || verb == "rewritten" || verb == "swaps") && words.size() >= 4) {
    static constexpr auto kAll = allOf<Mutation>();
    const auto mutations = verb == "swaps" ? std::span(kAll).last(1) : std::span(kAll).first(kAll.size() - 1);
    return tryEdits(verb == "rewritten", mutations, std::stoull(words[1]), PairFolder(words[2]),
                    std::span(words).subspan(3));
  }
  fmt::print(stderr, "{}", kUsage);
  return 2;
}

}  // namespace
}  // namespace asmopt::trust

int main(int argc, char** argv) {
  try {
    return asmopt::trust::runCampaign({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "trust_campaign: %s\n", error.what());
    return 2;
  }
}
