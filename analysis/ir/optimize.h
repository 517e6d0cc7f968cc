// Runs pass pipelines and code generation on a module from module_load. Both change the module.
// Meanwhile no file can be opened: some passes, and .incbin in assembly, take any path.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/base/error.h"
#include "analysis/ir/pass_watch.h"

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Types.h>

// Target machines, made as LLVM's tools make them.

typedef enum {
  TARGET_AS_OPT,
  TARGET_AS_LLC,
  TARGET_POSITION_INDEPENDENT, // As llc -relocation-model=pic.
} TargetUse;

// Gives the module the machine's data layout, unless it has one.
void target_supply_layout(LLVMModuleRef module, LLVMTargetMachineRef machine);
// Whether LLVM knows the module's architecture but cannot generate code for it, as for spir64.
bool target_lacks_back_end(LLVMModuleRef module);
// For the module's triple, or the host's if it has none. The arena owns it.
MUST_CHECK LLVMTargetMachineRef target_machine(LLVMModuleRef module, TargetUse use, Arena *arena,
                                               Error *error);

// A pipeline that does not parse is ERROR_BAD_PARAMETER.
MUST_CHECK bool pipeline_check(const char *pipeline, Error *error);
// The machine that opt would use: NULL, which is no failure, for a module with no triple or
// no back end.
MUST_CHECK bool optimizer_target(LLVMModuleRef module, Arena *arena, LLVMTargetMachineRef *machine,
                                 Error *error);
// As `opt -passes=PIPELINE`. `machine` may be NULL. So may `printed`, which gets what passes print.
MUST_CHECK bool pipeline_run(LLVMModuleRef module, const char *pipeline,
                             LLVMTargetMachineRef machine, Buffer *printed, Error *error);
// As pipeline_run, and tells `watcher` of each pass.
MUST_CHECK bool pipeline_watch(LLVMModuleRef module, const char *pipeline,
                               LLVMTargetMachineRef machine, const PassWatcher *watcher,
                               Error *error);

// As `llc -filetype=obj`. The caller frees the object.
MUST_CHECK LLVMMemoryBufferRef object_emit(LLVMModuleRef module, LLVMTargetMachineRef machine,
                                           Error *error);

// How much machine code a module becomes.

// The bytes in all the text sections that llc gives. The module is left as it is.
MUST_CHECK bool lowered_size(LLVMModuleRef module, int64_t *size, Error *error);
