// Every pass. Each is in the file or folder of its name.
#pragma once

#include "rewrite/pass.h"

namespace asmopt {

extern const Pass kExchangePass;
extern const Pass kExpertModePass;
extern const Pass kInsertWaitsPass;
extern const Pass kInsertNopsPass;
extern const Pass kSchedulePass;
extern const Pass kSlotSchedulePass;
extern const Pass kRelaxPass;
extern const Pass kFoldOffsetsPass;
extern const Pass kRemoveCopiesPass;
extern const Pass kRestoreSpillsPass;
extern const Pass kHoistInvariantsPass;
extern const Pass kRemoveDeadCodePass;
extern const Pass kSplitPackedPass;
extern const Pass kPairDualIssuePass;
extern const Pass kReassignRegistersPass;
extern const Pass kUnrollLoopsPass;
extern const Pass kPipelineLoopsPass;
extern const Pass kReuseHintsPass;
extern const Pass kShowQueuesPass;

}  // namespace asmopt
