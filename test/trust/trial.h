// Runs generated programs through the real driver and says what went wrong.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/job.h"
#include "trust/executors/executor.h"
#include "trust/generator.h"

namespace asmopt::trust {

/// Who gives the second opinion. The first reads `generateSample`, and the second `generateLoop`.
enum class Executor : uint8_t { ByPlaces, ByLanes };

struct Setup {
  std::string_view name;
  std::vector<std::string> arguments;
  ExecutorRules rules;
  Chips chips{Chip::Gfx900, Chip::Gfx906, Chip::Gfx908, Chip::Gfx90a,
              Chip::Gfx942, Chip::Gfx950, Chip::Gfx1250};
  Executor executor = Executor::ByPlaces;
};

/// -O1, -O2, -O3 and the slot scheduler, which every program goes through.
std::span<const Setup> mainSetups();

/// Less usual options, of which each program gets one.
std::span<const Setup> extraSetups();

/// For `generateLoop`: the loop passes together, each by itself, and all of -O3.
std::span<const Setup> loopSetups();

/// The one whose turn it is.
const Setup& loopSetupFor(uint64_t seed);

/// The main setups, and the extra one whose turn it is.
std::vector<const Setup*> setupsFor(uint64_t seed, Chip chip);

/// Throws if there is none of that name.
const Setup& setupNamed(std::string_view name);

struct Failure {
  std::string kind;  // stays the same while the program is shrunk
  std::string detail;
};

struct Trial {
  std::string output;
  std::optional<Failure> failure;
  bool rewroteLoop = false;
};

Plan planFor(const Setup& setup);

JobResult runOnText(const Plan& plan, const std::string& text);

/// Checks that the run succeeds, that the executor agrees, and that a second run changes nothing.
Trial tryOut(const Sample& sample, const Setup& setup, bool secondRun = true);

/// Takes lines away for as long as the same kind of failure remains.
Sample shrink(Sample sample, const Setup& setup, const std::string& kind);

/// Whether the work of two texts stands in another order.
bool isReordered(Chip chip, const std::string& original, const std::string& result);

}  // namespace asmopt::trust
