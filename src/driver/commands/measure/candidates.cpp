// A measurement is worth most where the model may be wrong. So the candidates come from other beliefs about
// the hardware and from the other scheduler, and two keep the order as written. Each is parsed again and
// validated before any command sees it.
#include "driver/commands/measure/candidates.h"

#include <algorithm>
#include <set>

#include "analysis/flow/loops.h"
#include "driver/console.h"
#include "driver/pipeline/validation.h"

namespace asmopt {
namespace {

void scaleLatencies(TimingProfiles& timings, int percent) {
  for (Timings* profile : {&timings.normal, &timings.slowMemory})
    for (int* latency : {&profile->ldsLatency, &profile->vmemLatency}) *latency = *latency * percent / 100;
}

void dropSchedulers(Pipeline& pipeline) {
  std::erase_if(pipeline,
                [](const Step& step) { return isScheduler(*step.pass) || step.pass->changesOperands; });
}

struct Recipe {
  std::string_view name;
  bool reorders;
  void (*adjust)(Pipeline&, TimingProfiles&);
};

constexpr Recipe kRecipes[] = {
    {"as-written", false,
     [](Pipeline& pipeline, TimingProfiles&) {
       dropSchedulers(pipeline);
       std::erase_if(pipeline, [](const Step& step) {
         return step.pass == &kRelaxPass || step.pass == &kReuseHintsPass;
       });
     }},
    {"relaxed", false, [](Pipeline& pipeline, TimingProfiles&) { dropSchedulers(pipeline); }},
    {"slow-memory", true, [](Pipeline&, TimingProfiles& timings) { scaleLatencies(timings, 200); }},
    {"fast-memory", true, [](Pipeline&, TimingProfiles& timings) { scaleLatencies(timings, 40); }},
    {"narrow-memory", true,
     [](Pipeline&, TimingProfiles& timings) {
       for (Timings* profile : {&timings.normal, &timings.slowMemory}) {
         profile->queueDepth = 1;
         profile->vmemPerDword += profile->vmemPerDword / 2;
       }
     }},
    {"deep-queues", true,
     [](Pipeline&, TimingProfiles& timings) {
       timings.normal.queueDepth = 32;
       timings.normal.dwordsInFlight = 0;
     }},
    {"other-scheduler", true,
     [](Pipeline& pipeline, TimingProfiles&) {
       for (Step& step : pipeline)
         if (isScheduler(*step.pass))
           step = defaultStep(step.pass == &kSchedulePass ? kSlotSchedulePass : kSchedulePass);
     }},
};

/// The order of the work that takes the time: that in loops, if there are any.
std::vector<uint32_t> orderOf(const Program& program) {
  const Cfg& cfg = cfgOf(program);
  std::vector<uint32_t> ids;
  for (const Loop& loop : findLoops(program, cfg))
    for (const Instruction* item : codeOfTrip(program, cfg, loop))
      if (item->isWork()) ids.push_back(item->id);
  if (!ids.empty()) return ids;
  for (const Instruction& item : program.items)
    if (item.isWork()) ids.push_back(item.id);
  return ids;
}

std::string troubleWith(JobState& job, const Program& input, const Candidate& candidate) {
  if (candidate.text == textOf(input)) return "";
  const std::vector<Finding> faults = faultsOfResult(job, input, candidate.waypoints, candidate.text);
  return faults.empty()
             ? ""
             : "the validator rejected it, which is a fault in rocm-asm-opt: " + faults.front().message;
}

}  // namespace

std::vector<Candidate> makeCandidates(JobState& job, const Program& input, const Program& usual) {
  std::vector<Candidate> candidates;
  std::set<std::vector<uint32_t>> orders;
  const auto add = [&](std::string_view name, Program program, Waypoints waypoints, bool reorders) {
    std::string text = printAssembly(program, job.plan.options.print);
    const bool isNewOrder = orders.insert(orderOf(program)).second;
    if ((reorders && !isNewOrder) || std::ranges::count(candidates, text, &Candidate::text) > 0) return;
    Candidate& candidate =
        candidates.emplace_back(Candidate{name, std::move(program), std::move(waypoints), std::move(text)});
    candidate.trouble = troubleWith(job, input, candidate);
  };
  add("default", usual, job.waypoints, true);
  for (const Recipe& recipe : kRecipes) {
    showProgress("making schedules to measure",
                 static_cast<double>(&recipe - kRecipes) / std::size(kRecipes));
    Pipeline pipeline = job.plan.pipeline;
    PassContext context = job.newContext();
    recipe.adjust(pipeline, context.timings);
    Program program = input;
    job.selection.pinTheRest(Editor(program));
    prepareContext(program, context);
    Waypoints waypoints;
    runPipeline(pipeline, Editor(program), context,
                {[&](const Pass& pass, int) { waypoints.beforePass(pass, program); },
                 [&](const Pass& pass, int, bool changed) {
                   waypoints.afterPass(pass, changed, program, job.plan.options.print);
                 }});
    add(recipe.name, std::move(program), std::move(waypoints), recipe.reorders);
  }
  return candidates;
}

}  // namespace asmopt
