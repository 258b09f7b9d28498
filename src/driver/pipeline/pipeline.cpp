// Turns a level or the text of --passes into steps, and runs them until nothing changes.
#include "driver/pipeline/pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "driver/options/words.h"

namespace asmopt {
namespace {

constexpr const Pass* kPasses[] = {
    &kExchangePass,      &kExpertModePass,      &kInsertWaitsPass,
    &kInsertNopsPass,    &kSchedulePass,        &kSlotSchedulePass,
    &kRelaxPass,         &kFoldOffsetsPass,     &kRemoveCopiesPass,
    &kRestoreSpillsPass, &kHoistInvariantsPass, &kRemoveDeadCodePass,
    &kSplitPackedPass,   &kPairDualIssuePass,   &kReassignRegistersPass,
    &kUnrollLoopsPass,   &kPipelineLoopsPass,   &kReuseHintsPass,
    &kShowQueuesPass,
};

// `exchange` makes code that the rest must pad. Waits come before nops, because a wait is itself a wait
// state. A scheduler must beat correct code, so it follows both. A long search can end at a worse order than
// a short one, so it must beat that one's. `relax` takes out what the new order does not need. Other
// registers must beat the best order, and reuse hints hold only for the final one.
constexpr std::string_view kLevels[] = {
    "",
    "exchange,insert-waits,insert-nops",
    "exchange,insert-waits,insert-nops,schedule,relax,reuse-hints",
    "exchange,insert-waits,insert-nops,fold-offsets,schedule,schedule(effort=3,budget=6000),relax,"
    "remove-dead-code,remove-copies,restore-spills,hoist-invariants,split-packed,pair-dual-issue,"
    "reassign-registers,unroll-loops,pipeline-loops,reuse-hints",
};

const Pass& findPass(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Pass* pass : kPasses) {
    if (pass->name == name) return *pass;
    known.push_back(pass->name);
  }
  throw InputError(fmt::format("unknown pass '{}'{}", name, suggestion(name, known)));
}

bool isSwitch(const PassOption& option) { return option.minimum == 0 && option.maximum == 1; }

/// Applies `key=value`, or a bare `key` that turns a switch on.
void applySetting(Step& step, std::string_view setting) {
  const size_t equals = setting.find('=');
  const std::string_view key = setting.substr(0, equals);
  const std::span<const PassOption> options = step.pass->options;
  const auto option = std::ranges::find(options, key, &PassOption::name);
  if (option == options.end())
    throw InputError(fmt::format("pass '{}' has no option '{}'{}", step.pass->name, key,
                                 suggestion(key, options, &PassOption::name)));
  const std::string what = fmt::format("option '{}' of pass '{}'", key, step.pass->name);
  const bool isBare = equals == std::string_view::npos;
  const std::string_view value = isBare ? "" : setting.substr(equals + 1);
  int64_t& stored = step.options[std::string(key)];
  if (!isSwitch(*option))
    stored = parseBoundedNumber(value, option->minimum, option->maximum, what);
  else if (isBare || value == "true" || value == "1")
    stored = 1;
  else if (value == "false" || value == "0")
    stored = 0;
  else
    throw InputError(fmt::format("{} takes true or false, not '{}'", what, value));
}

auto findStep(Pipeline& pipeline, const Pass& pass) {
  return std::ranges::find(pipeline, &pass, &Step::pass);
}

void addExpertMode(Pipeline& pipeline) {
  if (findStep(pipeline, kExpertModePass) != pipeline.end()) return;
  if (findStep(pipeline, kInsertWaitsPass) == pipeline.end())
    throw InputError("--expert-mode needs the insert-waits pass, which -O1 and above run");
  pipeline.insert(findStep(pipeline, kInsertWaitsPass), defaultStep(kExpertModePass));
}

}  // namespace

std::span<const Pass* const> allPasses() { return kPasses; }

std::string_view pipelineOfLevel(int level) { return kLevels[level]; }

bool isScheduler(const Pass& pass) { return &pass == &kSchedulePass || &pass == &kSlotSchedulePass; }

Step defaultStep(const Pass& pass) {
  Step step{&pass, {}};
  for (const PassOption& option : pass.options) step.options.emplace(option.name, option.defaultValue);
  return step;
}

Pipeline parsePipeline(std::string_view text) {
  std::string compact(text);
  std::erase_if(compact, [](unsigned char c) { return std::isspace(c) != 0; });
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{} in the pipeline '{}'", cause, text));
  };
  Pipeline pipeline;
  for (std::string_view rest = compact; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find_first_of(",()"));
    if (name.empty()) throw refuse("a pass name is missing");
    Step& step = pipeline.emplace_back(defaultStep(findPass(name)));
    rest.remove_prefix(name.size());
    if (rest.starts_with('(')) {
      const size_t close = rest.find(')');
      if (close == std::string_view::npos) throw refuse("a ')' is missing");
      for (const std::string_view setting : splitWords(rest.substr(1, close - 1), ','))
        if (!setting.empty()) applySetting(step, setting);
      rest.remove_prefix(close + 1);
    }
    if (rest.empty()) break;
    if (!rest.starts_with(',')) throw refuse(fmt::format("expected ',' before '{}'", rest));
    rest.remove_prefix(1);
  }
  return pipeline;
}

Pipeline choosePipeline(const Options& options) {
  Pipeline pipeline = parsePipeline(options.passes ? *options.passes : pipelineOfLevel(options.level));
  for (Step& step : pipeline) {
    // A step of the loop rewriter's search takes longer than one of the scheduler's.
    constexpr int64_t kLoopStepCost = 15;
    if (options.searchBudget && !step.pass->freedoms.empty())
      step.options["budget"] = std::max<int64_t>(
          parseBoundedNumber(*options.searchBudget, 0, INT32_MAX, "--search-budget") / kLoopStepCost, 1);
    if (step.pass != &kSchedulePass) continue;
    if (options.slotScheduler)
      step = defaultStep(kSlotSchedulePass);
    else if (options.searchBudget)
      applySetting(step, "budget=" + *options.searchBudget);
  }
  const auto areSlotSchedulers = [&options](const Step& one, const Step& other) {
    return options.slotScheduler && one.pass == &kSlotSchedulePass && other.pass == one.pass &&
           one.options == other.options;
  };
  pipeline.erase(std::ranges::unique(pipeline, areSlotSchedulers).begin(), pipeline.end());
  if (options.keepRegisters)
    std::erase_if(pipeline, [](const Step& step) {
      return step.pass->freedoms.hasAny(kRenaming) || step.pass == &kFoldOffsetsPass;
    });
  if (options.expertMode) addExpertMode(pipeline);
  if (options.showQueues && findStep(pipeline, kShowQueuesPass) == pipeline.end())
    pipeline.push_back(defaultStep(kShowQueuesPass));
  for (const auto* names : {&options.printBefore, &options.printAfter})
    for (const std::string& name : *names)
      if (name != "all" && findStep(pipeline, findPass(name)) == pipeline.end())
        throw InputError(fmt::format("cannot print at '{}': the pipeline does not run it", name));
  return pipeline;
}

std::string optionValueText(const PassOption& option, int64_t value) {
  return isSwitch(option) ? fmt::to_string(value != 0) : fmt::to_string(value);
}

std::string describePipeline(const Pipeline& pipeline) {
  std::vector<std::string> steps;
  for (const Step& step : pipeline) {
    std::vector<std::string> settings;
    for (const PassOption& option : step.pass->options)
      if (const int64_t value = step.options.find(option.name)->second; value != option.defaultValue)
        settings.push_back(fmt::format("{}={}", option.name, optionValueText(option, value)));
    steps.emplace_back(step.pass->name);
    if (!settings.empty()) steps.back() += fmt::format("({})", fmt::join(settings, ","));
  }
  return fmt::format("{}", fmt::join(steps, ","));
}

bool runPipeline(const Pipeline& pipeline, Editor editor, PassContext& context, const PassHooks& hooks) {
  const bool needsFacts =
      std::ranges::any_of(pipeline, [](const Step& step) { return step.pass->repeatsPipeline; });
  const Revision input = editor.program().revision;

  FactsAt nextStart = FactsAt::Input;
  Revision factsOf = Revision::None;  // until the first pass of a step that is validated by place
  for (int round = 1; round <= kMostRounds; ++round) {
    bool again = false;
    Freedoms granted;
    for (const Step& step : pipeline) {
      granted |= step.pass->freedoms;
      const bool sharesSearch =
          !granted.empty() && &step != &pipeline.back() && !(&step + 1)->pass->freedoms.empty();
      if (sharesSearch) continue;
      context.freedoms = std::exchange(granted, {});
      // That search is long, so it waits until the passes before it have settled.
      if (again && !context.freedoms.empty()) continue;
      const bool startsStep = factsOf == Revision::None && step.pass != &kExchangePass;
      if (needsFacts &&
          (startsStep || (step.pass->changesOperands && factsOf != editor.program().revision))) {
        learnFacts(editor, context,
                   startsStep ? std::exchange(nextStart, FactsAt::StartOfStep) : FactsAt::WithinStep);
        factsOf = editor.program().revision;
      }
      if (hooks.before) hooks.before(*step.pass, round);
      const bool changed = step.pass->run(editor, step.options, context);
      if (hooks.after) hooks.after(*step.pass, round, changed);
      if (changed && step.pass->changesOperands) factsOf = Revision::None;
      again = again || (changed && step.pass->repeatsPipeline);
    }
    if (again) continue;
    if (editor.program().revision != input) noteKeptNops(editor, context);
    return true;
  }
  return false;
}

}  // namespace asmopt
