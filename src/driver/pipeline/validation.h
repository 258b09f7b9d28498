// Holds a printed result against the input that it came from.
#pragma once

#include <string>
#include <vector>

#include "driver/pipeline/job_state.h"

namespace asmopt {

/// The validator compares code, so an `.exchange` stands for its expansion.
Program withExchangesExpanded(const JobState& job, Program program);

/// Parses `text` and each waypoint again, and returns the faults of the first step that has any.
std::vector<Finding> faultsOfResult(JobState& job, Program input, const Waypoints& waypoints,
                                    const std::string& text);

}  // namespace asmopt
