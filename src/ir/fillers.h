// New waits, nops and hints for passes to insert.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/program.h"

namespace asmopt {

// These are cheap drafts with no id and no text, so that a pass can try many. `place` is the instruction
// they go before, whose wave state they take.

/// One draft per instruction that `counts` takes.
void draftWaits(const WaitCounts& counts, const Instruction& place, std::vector<Instruction>& out);
/// `waitStates` is 1 to 16.
Instruction draftScalarNop(int waitStates, const Instruction& place);
Instruction draftVectorNop(const Instruction& place);
Instruction draftSetBanks(uint8_t banks, uint8_t previous, const Instruction& place);
Instruction draftClause(int members, const Instruction& place);
Instruction draftDelayAlu(uint32_t imm, const Instruction& place);

/// Makes a draft part of the program: gives it its opcode, text and note, and an id if it has none.
void finishFiller(Program& program, Instruction& draft, std::string note);

}  // namespace asmopt
