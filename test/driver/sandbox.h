#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace asmopt {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

/// A folder in which to run shell commands, with the built rocm-asm-opt first on PATH.
class Sandbox : public TempFolder {
 public:
  Ran run(std::string_view command);
  /// Runs a command that must exit with `status`.
  Ran run(std::string_view command, int status);
  [[nodiscard]] std::string read(std::string_view name) const { return fileText(path(name)); }
  [[nodiscard]] bool has(std::string_view name) const;

 private:
  TempFolder streams_;
};

inline const std::string kTarget = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n";

/// Line 3 uses the result of line 2 too early.
inline const std::string kMissingWait = kTarget + "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_endpgm\n";
inline const std::string kSound =
    kTarget + "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v2, v1\ns_endpgm\n";

/// A matrix loop whose second read the scheduler can issue earlier.
inline const std::string kLoop = kTarget + R"(loop:
  ds_read_b64 v[2:3], v0
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[2:3], a[0:15]
  ds_read_b64 v[4:5], v0 offset:512
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_32x32x8_f16 a[16:31], v[4:5], v[4:5], a[16:31]
  s_sub_u32 s0, s0, 1
  s_cmp_lg_u32 s0, 0
  s_cbranch_scc1 loop
  s_endpgm
)";

}  // namespace asmopt
