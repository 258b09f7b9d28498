#include "driver/pipeline/job_state.h"

#include <fmt/core.h>

#include "analysis/timing/implied_latency.h"
#include "driver/pipeline/profile_match.h"

namespace asmopt {

void JobState::useProfile(const Program& input) {
  if (plan.options.profile.empty() || !samples.empty()) return;
  samples = matchProfile(input, plan.options.profile);
  result.remark = fitLatencies(input, samples, timings)
                      ? fmt::format("the profile implies lds-latency {} and vmem-latency {}",
                                    timings.normal.ldsLatency, timings.normal.vmemLatency)
                      : "no loop ran in the profile, so it implies no latencies";
  result.timer.finished("profile");
}

}  // namespace asmopt
