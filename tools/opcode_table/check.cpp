// Holds the instruction table and the parser against LLVM: check-opcode-table [--thorough]
//
// Takes one line for every opcode of every chip, and variations of its operands, modifiers and mnemonic.
// Whatever LLVM assembles must parse, have the size that LLVM encodes, and read and write at least what LLVM
// says. Lines that parse alike must encode alike; an alias, and a line with no suffix, must parse like the
// text that LLVM prints for it. With operands drawn at random, a line must break a constraint exactly if LLVM
// refuses it. Without --thorough, only one opcode of each shape is varied.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/Support/raw_ostream.h>

#include <random>
#include <set>

#include "ir/forms/constraints.h"
#include "ir/forms/field_store.h"
#include "ir/forms/instruction_text.h"
#include "isa/table/name_patterns.h"
#include "isa/table/opcode_table.h"
#include "samples.h"
#include "support/plain_expressions.h"

namespace asmopt::tools {
namespace {

using llvm::StringRef;

constexpr StringRef kOperands =
    "0; -1; 64; 65; -16; -17; 0xffff; 0x3c00; 0x12345; 0xffffffff; 0x80000000; 0x3f800000; 0x123456789; 1.0; "
    "-4.0; .5; 1.5; 0.15915494; lit(1); lit64(1); neg(1.0); |2.0|; off; null; m0; vcc; vcc_lo; vcc_hi; exec; "
    "exec_lo; src_scc; vccz; src_execz; shared_base; lds_direct; src_flat_scratch_base_lo; flat_scratch; "
    "xnack_mask_lo; ttmp2; ttmp[4:5]; [s0,s1]; [exec_lo,exec_hi]; hwreg(HW_REG_MODE, 2, 3); "
    "sendmsg(MSG_INTERRUPT); "
    "gpr_idx(SRC0,DST); vmcnt(17) & lgkmcnt_sat(99); depctr_va_vdst(3), depctr_sa_sdst(0); "
    "instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(SALU_CYCLE_3)";
constexpr StringRef kWrappers = "-#; |#|; -|#|; neg(abs(#)); sext(#); [#]";
constexpr StringRef kModifiers =
    "offset:0; offset:16; offset:-8; offset0:1 offset1:2; offset:swizzle(SWAP,8); "
    "offset:swizzle(BROADCAST,8,3); "
    "offset:swizzle(QUAD_PERM,0,3,2,1); offset:swizzle(BITMASK_PERM,\"01pip\"); offset:swizzle(REVERSE,4); "
    "offset:swizzle(ROTATE,1,3); offset:swizzle(FFT,5); gds; glc; noglc; slc; scc; dlc; sc0; sc1; nt; nv; "
    "lds; tfe; "
    "scale_offset; th:TH_LOAD_NT; th:TH_STORE_NT_WB; th:TH_ATOMIC_NT; th:TH_ATOMIC_CASCADE_NT "
    "scope:SCOPE_DEV; "
    "th:TH_LOAD_BYPASS scope:SCOPE_SYS; scope:SCOPE_SE; format:[BUF_NUM_FORMAT_FLOAT,BUF_DATA_FORMAT_32]; "
    "format:22; clamp; mul:2; mul:1; div:2; high; op_sel:[0,0]; op_sel:[1,0]; op_sel:[0,0,1]; "
    "op_sel:[0,0,0,1]; "
    "op_sel_hi:[1,1]; op_sel_hi:[0,1,1]; op_sel_hi:[1,1,1]; neg_lo:[0,1]; neg_hi:[0,0,1]; neg:[1,0,0]; "
    "byte_sel:2; "
    "scale_sel:1; bitop3:0x6c; cbsz:1 abid:1 blgp:1; matrix_a_reuse; matrix_b_reuse; index_key:1; "
    "matrix_a_fmt:MATRIX_FMT_BF8; matrix_b_scale:MATRIX_SCALE_ROW1; "
    "matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3; "
    "dst_sel:WORD_1 dst_unused:UNUSED_PAD; src0_sel:BYTE_2; src1_sel:DWORD; row_shr:1; row_mirror; "
    "wave_ror:1; "
    "row_bcast:15; row_xmask:3; dpp8:[7,6,5,4,3,2,1,0]; row_mask:0xa bank_mask:0xf; bound_ctrl:0; "
    "bound_ctrl:1; "
    "fi:1; unorm; da; a16; d16; r128; lwe; done; vm";

// Lines that LLVM lets through although they have no meaning on the hardware.
constexpr StringRef kNonsense =
    "v_* v[64:65]*quad_perm*; v_* v[64:65]*row_*; "  // a wide source of a 32-bit DPP operation
    "flat_atomic_*TH_ATOMIC_RETURN; global_atomic_*TH_ATOMIC_RETURN; "  // a result with no register for it
    "s_*barrier*; s_*prefetch_*; "                                      // LLVM hardly checks these
    "v_s_* v*; v_pk_fmac_f16* sext(*; v_dual_dot2acc*";

// Lines whose encoding says more than their meaning does.
constexpr StringRef kRedundant = "*lit*; *neg(1.0)*; *|2.0|*; s_* offset:0*; v_*k_f16 *; s_atc_probe*";

// Lines on which the constraints and LLVM's assembler differ. No pass puts a literal or an SGPR in such a
// place.
constexpr StringRef kLeftToAssembler =
    "v_*lane_b32 *0x*; v_wmma* *0x*; v_fma_mix* *0x*; v_accvgpr_write_b32 a*, s*; v_pk_*_f32 *s[*; "
    "v_dual_dot2acc*; * :: v_dual_dot2acc*; "
    "v_ashrrev_i64 *; v_lshrrev_b64 *";  // the code generator gives these a narrower constant bus

class Patterns {
 public:
  explicit Patterns(StringRef list) { list.split(patterns_, "; "); }

  /// `*` stands for any text.
  [[nodiscard]] bool match(StringRef line) const {
    return llvm::any_of(patterns_, [&](StringRef pattern) { return matchesPattern(pattern, line); });
  }

 private:
  llvm::SmallVector<StringRef> patterns_;
};

llvm::SmallVector<StringRef> listOf(StringRef text) {
  llvm::SmallVector<StringRef> parts;
  text.split(parts, "; ");
  return parts;
}

class ChipCheck {
 public:
  ChipCheck(Chip chip, bool thorough)
      : target_{chip}, assembler_(std::string(chipName(chip))), thorough_(thorough) {}

  size_t run(std::set<std::string>& shapes) {
    const std::vector<Sample> samples = collectSamples(assembler_);
    for (const Sample& sample : samples) {
      if (sample.halves.size() == 2) {
        checkPair(sample);
        checkConstraints(sample);
        continue;
      }
      check(sample.text(), true);
      checkOtherNames(sample.halves[0]);
      if (!shapes.insert(shapeOf(sample)).second && !thorough_) continue;
      vary(sample.halves[0]);
      checkConstraints(sample);
    }
    llvm::outs() << chipName(target_.chip) << ": " << checked_ << " lines agree with LLVM, " << failures_
                 << " do not\n";
    return failures_;
  }

 private:
  [[nodiscard]] std::string shapeOf(const Sample& sample) const {
    const llvm::MCInstrDesc& description = assembler_.instructions().get(sample.instruction.getOpcode());
    std::string shape =
        std::to_string(description.TSFlags) + sample.text().substr(sample.halves[0].mnemonic.size());
    for (const llvm::MCOperandInfo& operand : description.operands())
      shape += " " + std::to_string(operand.OperandType);
    return shape;
  }

  void checkOtherNames(Line line) {
    if (aliases_.empty())
      for (const std::string_view name : allMnemonics())
        if (const OpcodeInfo* opcode = findOpcode(target_.chip, name))
          aliases_.emplace(opcode->mnemonic, name);
    const auto [first, last] = aliases_.equal_range(line.baseMnemonic());
    for (const auto& [mnemonic, name] : llvm::make_range(first, last)) {
      for (const char* suffix : {"", "_e32", "_e64"}) {
        line.mnemonic = name + suffix;
        check(line.text(), true);
      }
    }
  }

  void vary(const Line& sample) {
    Line bare = sample;
    bare.mnemonic = sample.baseMnemonic();
    for (size_t i = 0; i < sample.operands.size(); ++i) {
      for (const std::string& operand : variantsOf(sample.operands[i])) {
        // Without a suffix the encoding depends on the operands; with one, it is the later encodings' turn.
        check(bare.withOperand(i, operand).text());
        if (bare.mnemonic != sample.mnemonic && !sample.mnemonic.ends_with("_e32"))
          check(sample.withOperand(i, operand).text());
      }
      Line shorter = bare;
      shorter.operands.erase(shorter.operands.begin() + static_cast<ptrdiff_t>(i));
      check(shorter.text());
    }
    for (const StringRef modifier : listOf(kModifiers)) check(bare.text() + " " + modifier.str());
  }

  static std::vector<std::string> variantsOf(const std::string& operand) {
    std::vector<std::string> variants;
    for (const StringRef other : listOf(kOperands)) variants.push_back(other.str());
    for (const StringRef wrapper : listOf(kWrappers))
      if (Tuple::parse(operand))
        variants.push_back((wrapper.split('#').first + operand + wrapper.split('#').second).str());
    const unsigned width = Tuple::parse(operand).value_or(Tuple{}).width;
    for (const char file : {'v', 'a', 's'})
      for (const Tuple tuple : {Tuple{file, 64, width}, Tuple{file, 65, width}, Tuple{file, 64, width + 1}})
        variants.push_back(tuple.text());
    return variants;
  }

  /// The registers of the second half decide whether a pair fits the short encoding.
  void checkPair(const Sample& sample) {
    for (const auto& [resultShift, sourceShift] : {std::pair{1U, 1U}, {2U, 2U}, {1U, 0U}}) {
      Sample moved = sample;
      for (auto [i, operand] : llvm::enumerate(moved.halves[1].operands)) {
        std::optional<Tuple> tuple = Tuple::parse(operand);
        if (!tuple || tuple->file != 'v') continue;
        tuple->first += i == 0 ? resultShift : sourceShift;
        operand = tuple->text();
      }
      check(moved.text());
      moved.halves[0].operands[1] = "0x12345";
      check(moved.text());
    }
  }

  /// Any register that the loop passes could choose, close enough to others to meet them, or a constant.
  std::string drawOperand(const std::string& written, bool isValu) {
    std::optional<Tuple> tuple = Tuple::parse(written);
    if (!tuple) return written;
    const unsigned choice = random_() % 12;
    if (choice == 0 && isValu) return std::array{"1", "0x1234", "0x2345"}.at(random_() % 3);
    if (choice == 1 || choice == 2) tuple->file = choice == 1 ? 's' : 'a';
    if (choice == 3 && tuple->width <= 2) tuple->file = 's';
    const unsigned step = tuple->file == 's' ? 4 : random_() % 4 == 0 ? 1 : 2;
    tuple->first = step * (random_() % 5) + (tuple->file == 'v' && random_() % 6 == 0 ? 128 : 0);
    return tuple->text();
  }

  void checkConstraints(const Sample& sample) {
    for (int round = 0; round < (thorough_ ? 200 : 40); ++round) {
      Sample drawn = sample;
      for (Line& half : drawn.halves) {
        if (round % 2 == 0) half.mnemonic = half.baseMnemonic();
        for (std::string& operand : half.operands)
          operand = drawOperand(operand, half.mnemonic.starts_with("v_"));
      }
      const std::string line = drawn.text();
      const std::string fault = faultInConstraints(line);
      ++(fault.empty() ? checked_ : failures_);
      if (!fault.empty()) llvm::errs() << chipName(target_.chip) << ": " << line << "\t" << fault << "\n";
    }
  }

  std::string faultInConstraints(const std::string& line) {
    Instruction parsed;
    try {
      parsed = parseInstruction(line, target_, expressions_, store_).instruction;
    } catch (const SyntaxError&) {
      return "";
    }
    // With this suffix LLVM keeps to the short encoding where an opcode has one, and so does the editor.
    const bool outgrowsSuffix =
        parsed.opcode->encoding == Encoding::E64Dpp && !StringRef(line).contains("_e64");
    if (outgrowsSuffix || leftToAssembler_.match(line)) return "";
    Breaches breaches = breachesOf(parsed, target_.chip);
    if (!assembler_.assemble(line)) return breaches.empty() ? "is refused by LLVM" : "";
    // Only the code generator knows of most early clobbers.
    breaches.remove(Breach::Overlap);
    std::string fault;
    breaches.forEach([&fault](Breach breach) { fault = describe(breach); });
    return fault;
  }

  void check(const std::string& line, bool isPlain = false) {
    const std::optional<llvm::MCInst> assembled = assembler_.assemble(line);
    if (!assembled || llvm::any_of(*assembled, isSymbolic)) return;
    std::string fault;
    try {
      const Instruction parsed = parseInstruction(line, target_, expressions_, store_).instruction;
      fault = parsed.isInstruction() ? faultInRegisters(parsed, *assembled) : "unknown mnemonic";
      if (fault.empty()) fault = faultInEncoding(line, parsed, *assembled);
      if (fault.empty()) fault = faultInPrinting(parsed, *assembled);
      if (fault.empty() && isPlain) fault = faultInSpelling(parsed, *assembled);
    } catch (const SyntaxError& error) {
      fault = error.what();
    }

    // LLVM gives a 64-bit encoding a 64-bit literal if told to, which no chip can run.
    const bool hasLongLiteral =
        StringRef(fault).starts_with("takes 16 bytes") && StringRef(line).contains("lit");
    if (!fault.empty() && !isPlain && (hasLongLiteral || nonsense_.match(line))) return;
    ++(fault.empty() ? checked_ : failures_);
    if (!fault.empty()) llvm::errs() << chipName(target_.chip) << ": " << line << "\t" << fault << "\n";
  }

  /// A word that is no register on this chip is taken for a symbol, and lit() for an expression.
  static bool isSymbolic(const llvm::MCOperand& operand) {
    return operand.isExpr() && operand.getExpr()->getKind() != llvm::MCExpr::Target;
  }

  std::string faultInEncoding(const std::string& line, const Instruction& parsed,
                              const llvm::MCInst& assembled) {
    const std::string bytes = assembler_.encode(assembled);
    if (bytes.size() != parsed.sizeBytes)
      return "takes " + std::to_string(bytes.size()) + " bytes, not " + std::to_string(parsed.sizeBytes);
    // A constant can be encoded in more than one way, and targets and reuse hints are kept apart.
    if (parsed.endsBlock() || parsed.reuseA || parsed.reuseB || redundant_.match(line)) return "";
    uint64_t key = parsed.signature;
    for (const Operand& operand : parsed.operands())
      key = mixHash(mixHash(key, operand.regs.first), operand.regs.count);
    const auto& [otherLine, otherBytes] = seen_.try_emplace(key, line, bytes).first->second;
    return otherBytes == bytes ? "" : "parses like `" + otherLine + "`";
  }

  std::string faultInRegisters(const Instruction& parsed, const llvm::MCInst& assembled) {
    const llvm::MCInstrDesc& description = assembler_.instructions().get(assembled.getOpcode());
    for (unsigned i = 0; i < assembled.size(); ++i) {
      if (!assembled.getOperand(i).isReg()) continue;
      // The accumulator of a WMMA is tied to its result only for the register allocator.
      if (parsed.is(Trait::Matrix) && description.getOperandConstraint(i, llvm::MCOI::TIED_TO) >= 0) continue;
      const StringRef name = assembler_.registers().getName(assembled.getOperand(i).getReg());
      if (name.starts_with("SRC_") && i < description.getNumDefs()) continue;  // a write that goes nowhere
      if (!covers(parsed, name, i < description.getNumDefs())) return "misses " + name.str();
    }
    for (const llvm::MCInstrDesc* source :
         {&description, &assembler_.instructions().get(assembler_.pseudoOf(assembled.getOpcode()))}) {
      for (const bool written : {false, true}) {
        for (const llvm::MCPhysReg number : written ? source->implicit_defs() : source->implicit_uses()) {
          const StringRef name = assembler_.registers().getName(number);
          if (!isCorrected(parsed, name) && !covers(parsed, name, written))
            return "misses hidden " + name.str();
        }
      }
    }
    return "";
  }

  std::string faultInPrinting(const Instruction& parsed, const llvm::MCInst& assembled) {
    const std::string printed = printInstruction(parsed, target_.chip);
    const std::optional<llvm::MCInst> again = assembler_.assemble(printed);
    return again && assembler_.encode(*again) == assembler_.encode(assembled)
               ? ""
               : "is printed as `" + printed + "`";
  }

  std::string faultInSpelling(const Instruction& parsed, const llvm::MCInst& assembled) {
    const std::string printed = assembler_.print(assembled);
    if (!roundTrips(printed, assembled)) return "";
    const Instruction again = parseInstruction(printed, target_, expressions_, store_).instruction;
    const bool isSame = again.opcode == parsed.opcode && again.signature == parsed.signature &&
                        again.traits == parsed.traits && llvm::equal(again.operands(), parsed.operands());
    return isSame ? "" : "differs from `" + printed + "`";
  }

  bool roundTrips(const std::string& printed, const llvm::MCInst& assembled) {
    const std::optional<llvm::MCInst> again = assembler_.assemble(printed);
    return again && again->getOpcode() == assembled.getOpcode();
  }

  /// Hidden operands that LLVM has and that corrections.cpp takes away.
  static bool isCorrected(const Instruction& parsed, StringRef name) {
    if (name == "M0") return parsed.is(Trait::Ds) && !parsed.isAny({Trait::Gds, Trait::M0Lds});
    if (name == "MODE") return parsed.isAny({Trait::Setreg, Trait::Getreg, Trait::Dual});
    return name == "EXEC" && parsed.isAny({Trait::Tensor, Trait::VectorNop});
  }

  [[nodiscard]] bool covers(const Instruction& parsed, StringRef name, bool written) const {
    const auto has = [&](unsigned unit) {
      const RegRange range{static_cast<Reg>(unit), 1};
      return written ? parsed.writes(range) : parsed.reads(range);
    };
    constexpr std::pair<StringRef, Reg> kNamed[] = {
        {"VCC_LO", reg::kVccLo},   {"VCC_HI", reg::kVccHi},     {"VCC", reg::kVccLo},
        {"EXEC_LO", reg::kExecLo}, {"EXEC", reg::kExecLo},      {"M0", reg::kM0},
        {"SCC", reg::kScc},        {"SRC_SCC", reg::kScc},      {"SRC_VCCZ", reg::kVccLo},
        {"MODE", reg::kMode},      {"SRC_EXECZ", reg::kExecLo}, {"FLAT_SCR", reg::kFlatScratchLo}};
    for (const auto& [named, unit] : kNamed)
      if (name == named)
        return has(unit) &&
               (target_.info().waveSize == 32 || (name != "VCC" && name != "EXEC") || has(unit + 1U));
    constexpr std::pair<StringRef, Reg> kFiles[] = {
        {"VGPR", reg::kVgpr0}, {"AGPR", reg::kAgpr0}, {"SGPR", reg::kSgpr0}, {"TTMP", reg::kTtmp0}};
    for (StringRef part : llvm::split(name, '_'))
      for (const auto& [prefix, first] : kFiles)
        if (unsigned number = 0;
            part.consume_front(prefix) && !part.getAsInteger(10, number) && !has(first + number))
          return false;
    return true;
  }

  Target target_;
  Assembler assembler_;
  PlainExpressions expressions_;
  FieldStore store_;
  std::multimap<std::string, std::string> aliases_;
  std::map<uint64_t, std::pair<std::string, std::string>> seen_;
  Patterns nonsense_{kNonsense};
  Patterns leftToAssembler_{kLeftToAssembler};
  Patterns redundant_{kRedundant};
  std::mt19937 random_{0};  // NOLINT(cert-msc51-cpp): each run draws the same lines
  bool thorough_;
  size_t checked_ = 0;
  size_t failures_ = 0;
};

}  // namespace
}  // namespace asmopt::tools

int main(int argc, char** argv) {
  const bool thorough = argc == 2 && std::string_view(argv[1]) == "--thorough";
  if (argc > 1 && !thorough) {
    llvm::errs() << "usage: check-opcode-table [--thorough]\n";
    return 2;
  }
  size_t failures = 0;
  std::set<std::string> shapes;
  for (const asmopt::Chip chip : asmopt::allOf<asmopt::Chip>()) {
    // These two change the rules for registers that all opcodes share.
    if (chip == asmopt::Chip::Gfx90a || chip == asmopt::Chip::Gfx1250) shapes.clear();
    failures += asmopt::tools::ChipCheck(chip, thorough).run(shapes);
  }
  return failures == 0 ? 0 : 1;
}
