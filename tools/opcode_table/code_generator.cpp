#include "code_generator.h"

#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "llvm_amdgpu.h"

namespace asmopt::tools {

struct CodeGenerator::Parts {
  llvm::LLVMContext context;
  llvm::Module module{"", context};
  std::unique_ptr<llvm::TargetMachine> machine;
  const llvm::GCNSubtarget* subtarget = nullptr;
};

CodeGenerator::CodeGenerator(const std::string& chip) : parts_(std::make_unique<Parts>()) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUTarget();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  parts_->machine.reset(
      llvm::TargetRegistry::lookupTarget(triple, error)->createTargetMachine(triple, chip, "", {}, {}));
  // A subtarget is handed out only for a function.
  const llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(parts_->context), false),
                             llvm::Function::ExternalLinkage, "any", parts_->module);
  // TargetSubtargetInfo is the first base of GCNSubtarget, so the two have one address.
  parts_->subtarget =
      reinterpret_cast<const llvm::GCNSubtarget*>(parts_->machine->getSubtargetImpl(*function));
}

CodeGenerator::~CodeGenerator() = default;

bool CodeGenerator::zeroesHighHalf(unsigned pseudo) const {
  return parts_->subtarget->zeroesHigh16BitsOfDest(pseudo);
}

unsigned CodeGenerator::constantBusLimit(unsigned opcode) const {
  return parts_->subtarget->getConstantBusLimit(opcode);
}

}  // namespace asmopt::tools
