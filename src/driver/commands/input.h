// Reads an input, be it assembly or a code object.
#pragma once

#include <optional>
#include <string>

#include "driver/commands/object_files.h"
#include "driver/pipeline/job_state.h"

namespace asmopt {

struct Input {
  Program program;
  std::optional<ObjectInput> object;  // that the program is the disassembly of
};

std::string displayName(const std::string& path);

/// Throws InputError.
Input readInput(JobState& job, std::string bytes, const std::string& name, object::TableForm tableForm);

}  // namespace asmopt
