#include "driver/commands/dependencies.h"

#include <algorithm>

#include "report/depfile.h"

namespace asmopt {

void addDependencies(JobState& job, const JobFiles& files) {
  if (files.dependencies.empty()) return;
  const Options& options = job.plan.options;
  std::vector<std::string> prerequisites;
  const auto add = [&](const std::string& file) {
    if (!file.empty() && file != "-" && std::ranges::find(prerequisites, file) == prerequisites.end())
      prerequisites.push_back(file);
  };
  add(files.input);
  add(files.reference);
  const size_t sources = prerequisites.size();
  std::ranges::for_each(job.result.includes, add);
  add(options.config);
  add(options.profile);
  const std::string target =
      options.dependencyTarget.empty() ? quoteTarget(files.output) : options.dependencyTarget;
  job.result.files.push_back(
      {files.dependencies,
       dependencyRule(target, prerequisites, options.phonyDependencies ? sources : prerequisites.size())});
}

}  // namespace asmopt
