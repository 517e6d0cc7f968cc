// Target machines, made as LLVM's tools make them.
#pragma once

#include "analysis/base/arena.h"

#include <llvm-c/TargetMachine.h>

typedef enum {
  TARGET_AS_OPT,
  TARGET_AS_LLC,
  TARGET_POSITION_INDEPENDENT, // As llc -relocation-model=pic.
} TargetUse;

// Gives the module the machine's data layout, unless it has one.
void target_supply_layout(LLVMModuleRef module, LLVMTargetMachineRef machine);
// For the module's triple, or the host's if it has none. The arena owns it.
MUST_CHECK LLVMTargetMachineRef target_machine(LLVMModuleRef module, TargetUse use, Arena *arena,
                                               Error *error);
