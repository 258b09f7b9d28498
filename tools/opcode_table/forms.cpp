#include "forms.h"

#include <llvm/ADT/STLExtras.h>

#include "llvm_amdgpu.h"

namespace asmopt::tools {
namespace {

using llvm::StringRef;
using llvm::AMDGPU::getOperandIdxName;
using llvm::AMDGPU::OpName;

std::string encodingOf(const llvm::MCInstrDesc& description) {
  if (has(description, Flag::Dpp))
    return has(description, Flag::Vop3) || has(description, Flag::Vop3p) ? "e64_dpp" : "dpp";
  constexpr std::pair<Flag, const char*> kEncodings[] = {
      {Flag::Tensor, "tensor"}, {Flag::Mubuf, "mubuf"}, {Flag::Mtbuf, "mtbuf"}, {Flag::Mimg, "mimg"},
      {Flag::Flat, "flat"},     {Flag::Ds, "ds"},       {Flag::Export, "exp"},  {Flag::Smem, "smem"},
      {Flag::Sop1, "sop"},      {Flag::Sop2, "sop"},    {Flag::Sopc, "sop"},    {Flag::Sopk, "sop"},
      {Flag::Sopp, "sopp"},     {Flag::Sdwa, "sdwa"},   {Flag::Vop3p, "vop3p"}, {Flag::Mfma, "vop3p"},
      {Flag::Vop3, "e64"}};
  for (const auto& [flag, name] : kEncodings)
    if (has(description, flag)) return name;
  return "e32";
}

/// The names of the operands that a store sends. LLVM does not export them, so they are read off examples.
std::set<OpName> dataOperandNames(const llvm::MCInstrInfo& info) {
  constexpr std::pair<const char*, int16_t> kExamples[] = {
      {"GLOBAL_STORE_DWORD", 1}, {"DS_WRITE2_B32", 1}, {"DS_WRITE2_B32", 2}, {"S_STORE_DWORD_IMM", 0}};
  std::set<OpName> names;
  for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode)
    for (const auto& [name, operand] : kExamples)
      if (info.getName(opcode) == name) names.insert(getOperandIdxName(opcode, operand));
  return names;
}

bool clobbersEarly(const llvm::MCInstrDesc& description) {
  return llvm::any_of(llvm::seq(description.getNumDefs()), [&](unsigned result) {
    return description.getOperandConstraint(result, llvm::MCOI::EARLY_CLOBBER) >= 0;
  });
}

class Describer {
 public:
  Describer(Assembler& assembler, const CodeGenerator& generator, const Sample& sample, size_t half)
      : assembler_(assembler),
        generator_(generator),
        line_(sample.halves[half]),
        instruction_(sample.instruction),
        opcode_(instruction_.getOpcode()),
        description_(assembler.instructions().get(opcode_)),
        pseudo_(assembler.instructions().get(assembler.pseudoOf(opcode_))),
        isPair_(sample.halves.size() == 2),
        isY_(half == 1) {
    for (const llvm::MCInstrDesc* source : {&description_, &pseudo_}) {
      for (const llvm::MCPhysReg used : source->implicit_uses()) reads_.insert(implicitName(used));
      for (const llvm::MCPhysReg defined : source->implicit_defs()) writes_.insert(implicitName(defined));
    }
  }

  Form run() {
    Form form{line_.baseMnemonic(), encodingOf(description_), description_.getSize()};
    if (isPair_) describeHalf(form);
    for (size_t i = 0; i < line_.operands.size(); ++i) form.slots.push_back(slotAt(i));
    if (!isPair_ && !form.slots.empty() && form.slots.back().kinds != "c" && lastIsOptional())
      form.slots.back().details += "?";
    form.facts = facts();
    return form;
  }

 private:
  [[nodiscard]] std::string implicitName(llvm::MCPhysReg number) const {
    StringRef name = assembler_.registers().getName(number);
    name.consume_back("_LO");
    return name == "FLAT_SCR" ? "flat_scratch" : name.lower();
  }

  /// LLVM describes only whole pairs, so what belongs to the other half is taken out.
  void describeHalf(Form& form) {
    const bool isWide = has(description_, Flag::Vopd3);
    const StringRef name = form.mnemonic;
    form.encoding = std::string(isWide ? "vopd3" : "vopd") + (isY_ ? "_y" : "_x");
    form.sizeBytes = isWide || name.contains("fmaak") || name.contains("fmamk") ? 12 : 8;
    if (isWide || !name.contains("cndmask")) reads_.erase("vcc");
    if (!name.contains("_f")) reads_.erase("mode");
  }

  std::optional<llvm::MCInst> reassembled(const Line& line) {
    std::optional<llvm::MCInst> result = assembler_.assemble(line.text());
    return result && result->getOpcode() == opcode_ ? result : std::nullopt;
  }

  bool lastIsOptional() {
    Line shorter = line_;
    shorter.operands.pop_back();
    return reassembled(shorter).has_value();
  }

  Slot slotAt(size_t position) {
    const StringRef text = line_.operands[position];
    if (const std::optional<Tuple> tuple = Tuple::parse(text)) return registerSlot(position, *tuple);
    if (text == "off") return {"in", "o"};
    if (text == "m0") {
      reads_.erase("m0");
      return {"in", "m", {1}};
    }
    if (text.starts_with("vcc")) {
      const bool isResult = writes_.erase("vcc") > 0;
      if (!isResult) reads_.erase("vcc");
      return {isResult ? "out" : "in", "c", {text == "vcc" ? 2U : 1U}};
    }
    return {"in", "i"};
  }

  Slot registerSlot(size_t position, Tuple tuple) {
    std::vector<unsigned> operands;
    for (unsigned i = 0; i < instruction_.size() && i < description_.getNumOperands(); ++i) {
      const llvm::MCOperand& operand = instruction_.getOperand(i);
      if (operand.isReg() && operand.getReg() == assembler_.registerOf(tuple)) operands.push_back(i);
    }
    if (operands.empty()) llvm::report_fatal_error(StringRef("lost an operand of " + line_.text()), false);

    Slot slot{.use = useOf(operands), .widths = {tuple.width}};
    const llvm::MCRegisterClass* allowed = assembler_.classOf(opcode_, operands.front());
    for (const char file : {'v', 'a', 's'})
      if (file == tuple.file || allowed->contains(assembler_.registerOf({file, 8, tuple.width})))
        slot.kinds += file;
    if (has(description_, Flag::Export)) slot.kinds += 'o';
    if (const std::string type = constantType(position, operands.front(), slot); !type.empty()) {
      slot.kinds += 'k';
      slot.details += "/" + type;
    }
    const bool formatDecides =
        StringRef(line_.mnemonic).contains("f8f6f4") && (position == 1 || position == 2);
    if (formatDecides || (has(description_, Flag::Mimg) && tuple.file != 's')) slot.widths.clear();
    if (tuple.file == 's') return slot;
    if (!assembler_.isGfx9() || StringRef(line_.mnemonic).starts_with("v_")) slot.details += bankOf(operands);
    slot.details += reachOf(*allowed, tuple);
    if (mustBeEven(position, tuple)) slot.details += "%";
    return slot;
  }

  [[nodiscard]] std::string useOf(const std::vector<unsigned>& operands) const {
    static const std::set<OpName> kDataNames = dataOperandNames(assembler_.instructions());
    if (operands.front() < description_.getNumDefs()) {
      const auto isTied = [&](const llvm::MCInstrDesc& source) {
        return llvm::any_of(llvm::seq(source.getNumOperands()), [&](unsigned i) {
          return source.getOperandConstraint(i, llvm::MCOI::TIED_TO) == static_cast<int>(operands.front());
        });
      };
      // A WMMA's C is spelled, and so is a slot of its own, even in the variant that ties it to D.
      if (has(description_, Flag::Wmma)) return "out";
      return operands.size() > 1 || isTied(description_) || isTied(pseudo_) ? "inout" : "out";
    }
    if (has(description_, Flag::Export)) return "data";
    if (!StringRef("smem ds flat mubuf mtbuf mimg tensor").contains(encodingOf(description_))) return "in";
    return kDataNames.contains(getOperandIdxName(opcode_, operands.front())) ? "data" : "addr";
  }

  /// How a floating-point constant is encoded here. Empty if only a register will do.
  std::string constantType(size_t position, unsigned operand, const Slot& slot) {
    if (slot.use == "out" || slot.use == "inout") return "";
    if (isPair_) {
      const bool isSource = description_.operands()[operand].OperandType != llvm::MCOI::OPERAND_REGISTER;
      return isSource && slot.kinds.ends_with('s') ? (slot.widths.contains(2) ? "64" : "32") : "";
    }
    if (!reassembled(line_.withOperand(position, "1"))) return "";
    const std::optional<llvm::MCInst> result = reassembled(line_.withOperand(position, "1.0"));
    switch (result && result->getOperand(operand).isImm() ? result->getOperand(operand).getImm() : 0) {
      case 0x3c00: return "f16";
      case 0x3f80: return "bf16";
      case 0x3ff0000000000000: return "64";
      default: return "32";
    }
  }

  [[nodiscard]] std::string bankOf(const std::vector<unsigned>& operands) const {
    const auto [x, y] = llvm::AMDGPU::getVGPRLoweringOperandTables(description_);
    const OpName* fields = isY_ ? y : x;
    for (const int field : {3, 0, 1, 2})
      for (const unsigned operand : operands)
        if (fields != nullptr && fields[field] == getOperandIdxName(opcode_, operand))
          return std::string("@") + "012d"[field];
    return "";
  }

  /// Empty unless the class lacks the higher VGPRs, as VGPR_32_Lo128 does.
  [[nodiscard]] std::string reachOf(const llvm::MCRegisterClass& allowed, Tuple tuple) const {
    if (tuple.file != 'v' || !allowed.contains(assembler_.registerOf(tuple))) return "";
    for (const unsigned first : {128U, 256U}) {
      tuple.first = first;
      const bool exists = first < 256 || !assembler_.isGfx9();
      if (exists && !allowed.contains(assembler_.registerOf(tuple))) return "<" + std::to_string(first);
    }
    return "";
  }

  bool mustBeEven(size_t position, Tuple tuple) {
    if (isPair_) return tuple.width > 1;
    tuple.first += 65;
    return !reassembled(line_.withOperand(position, tuple.text()));
  }

  [[nodiscard]] std::string facts() const {
    std::string text;
    // LLVM keeps asynchronous operations in order by treating their counters as registers.
    for (const std::string& name : reads_) text += name.ends_with("cnt") ? "" : " reads-" + name;
    for (const std::string& name : writes_) text += name.ends_with("cnt") ? "" : " writes-" + name;
    const unsigned pseudo = pseudo_.getOpcode();
    const bool isMfma = has(pseudo_, Flag::Mfma);
    const std::pair<bool, const char*> flags[] = {
        {description_.mayLoad() || pseudo_.mayLoad(), " load"},
        {description_.mayStore() || pseudo_.mayStore(), " store"},
        {has(pseudo_, Flag::Trans), " trans"},
        {clobbersEarly(description_) || clobbersEarly(pseudo_), " early-clobber"},
        {generator_.zeroesHighHalf(pseudo), " zeroes-high"},
        {isMfma && llvm::AMDGPU::getMAIIsDGEMM(pseudo), " dgemm"},
        {isMfma ? llvm::AMDGPU::getMAIIsGFX940XDL(pseudo) : llvm::AMDGPU::getWMMAIsXDL(pseudo), " xdl"}};
    for (const auto& [holds, word] : flags) text += holds ? word : "";
    if (StringRef(line_.mnemonic).starts_with("v_"))
      text += " bus-" + std::to_string(std::min(generator_.constantBusLimit(opcode_),
                                                generator_.constantBusLimit(pseudo)));
    return text;
  }

  Assembler& assembler_;
  const CodeGenerator& generator_;
  const Line& line_;
  const llvm::MCInst& instruction_;
  unsigned opcode_;
  const llvm::MCInstrDesc& description_;
  const llvm::MCInstrDesc& pseudo_;
  bool isPair_;
  bool isY_;
  std::set<std::string> reads_;
  std::set<std::string> writes_;
};

}  // namespace

std::string Form::text(bool withWidths) const {
  std::string result = encoding + " " + std::to_string(sizeBytes);
  for (const Slot& slot : slots) {
    result += " " + slot.use + ":" + slot.kinds;
    for (const unsigned width : slot.widths)
      if (withWidths) result += (width == *slot.widths.begin() ? "" : ",") + std::to_string(width);
    result += slot.details;
  }
  return result + facts;
}

std::vector<Form> describe(Assembler& assembler, const CodeGenerator& generator, const Sample& sample) {
  std::vector<Form> forms;
  forms.reserve(sample.halves.size());
  for (size_t half = 0; half < sample.halves.size(); ++half)
    forms.push_back(Describer(assembler, generator, sample, half).run());
  return forms;
}

}  // namespace asmopt::tools
