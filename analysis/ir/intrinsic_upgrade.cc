#include "analysis/ir/intrinsic_upgrade.h"

#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

bool intrinsic_is_current(LLVMTypeRef type, const char *name, size_t name_size,
                          uint64_t *literals) {
  auto *signature = llvm::unwrap<llvm::FunctionType>(type);
  llvm::Module module("", signature->getContext());
  llvm::Function *function = llvm::Function::Create(signature, llvm::Function::ExternalLinkage,
                                                    llvm::StringRef(name, name_size), module);
  // This comes first, because the upgrades trust the type, and can crash on a wrong one.
  llvm::SmallVector<llvm::Type *> overloads;
  if (!llvm::Intrinsic::getIntrinsicSignature(function, overloads))
    return false;
  llvm::Intrinsic::ID id = function->getIntrinsicID();
  llvm::Function *upgraded = function;
  if (!llvm::UpgradeIntrinsicFunction(function, upgraded))
    upgraded = function;
  if (!upgraded || upgraded->getIntrinsicID() != id || upgraded->getFunctionType() != signature)
    return false;
  for (unsigned index = 0; index < signature->getNumParams() && index < 64; index++)
    if (upgraded->hasParamAttribute(index, llvm::Attribute::ImmArg))
      *literals |= uint64_t{1} << index;
  return true;
}
