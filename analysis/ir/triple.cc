#include "analysis/ir/triple.h"

#include <llvm/TargetParser/Triple.h>

bool triple_has_known_architecture(const char *triple) {
  return llvm::Triple(triple).getArch() != llvm::Triple::UnknownArch;
}
