// The registers that a descriptor has the hardware set before a kernel starts.
// Source: LLVM's AMDGPUUsage, "Initial Kernel Execution State".
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/registers.h"

namespace asmopt {

struct PreloadedSgprs {
  std::string_view directive;
  uint8_t count;  // for each unit of the directive's value
  uint8_t unwritten = 0;
};

constexpr auto kUserSgprs = std::to_array<PreloadedSgprs>({
    {".amdhsa_user_sgpr_private_segment_buffer", 4},
    {".amdhsa_user_sgpr_dispatch_ptr", 2},
    {".amdhsa_user_sgpr_queue_ptr", 2},
    {".amdhsa_user_sgpr_kernarg_segment_ptr", 2},
    {".amdhsa_user_sgpr_dispatch_id", 2},
    {".amdhsa_user_sgpr_flat_scratch_init", 2},
    {".amdhsa_user_sgpr_private_segment_size", 1},
    {".amdhsa_user_sgpr_kernarg_preload_length", 1},
});

/// They follow the user SGPRs. Those after the workgroup ids differ from wave to wave.
constexpr size_t kWorkgroupIds = 3;
constexpr auto kSystemSgprs = std::to_array<PreloadedSgprs>({
    {".amdhsa_system_sgpr_workgroup_id_x", 1, 1},
    {".amdhsa_system_sgpr_workgroup_id_y", 1},
    {".amdhsa_system_sgpr_workgroup_id_z", 1},
    {".amdhsa_system_sgpr_workgroup_info", 1},
    {".amdhsa_system_sgpr_private_segment_wavefront_offset", 1},
    {".amdhsa_enable_private_segment", 1},
});

/// Where the workgroup ids are in ttmp registers, its bits 29:25 number the waves of a workgroup.
constexpr Reg kWaveIdRegister = reg::kTtmp0 + 8;
constexpr unsigned kWaveIdShift = 25;

}  // namespace asmopt
