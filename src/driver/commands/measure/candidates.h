// The versions of a program that --measure chooses among.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/pipeline/job_state.h"

namespace asmopt {

struct Candidate {
  std::string_view name;
  Program program;
  Waypoints waypoints;
  std::string text;
  std::string trouble;  // why it is out of the race; empty while it is in
};

/// `usual`, which is what the pipeline made of `input`, and then versions that differ from it and from each
/// other. One that the validator refuses has that as its trouble.
std::vector<Candidate> makeCandidates(JobState& job, const Program& input, const Program& usual);

}  // namespace asmopt
