// The kernel is the unit of work. Each is cut out of its file as a program of its own, with its own ids,
// labels and cache, so nothing done to it costs time in the size of the file, or meets another thread.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/program.h"

namespace asmopt {

/// The positions at which a kernel or function starts that shares no code with those before it. The first is
/// 0.
std::vector<uint32_t> findKernelStarts(const Program& file);

/// `file` comes straight from the parser. It keeps all but its items.
std::vector<Program> splitIntoKernels(Program& file, std::span<const uint32_t> starts);

/// The file with these several kernels for its code. New labels get names that no other has.
Program joinKernels(const Program& file, std::span<const Program* const> kernels);

}  // namespace asmopt
