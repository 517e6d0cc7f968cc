// Runs pass pipelines and code generation on a module from module_load. Both change the module.
// Meanwhile no file can be opened: some passes, and .incbin in assembly, take any path.
#pragma once

#include "analysis/base/arena.h"
#include "analysis/base/buffer.h"
#include "analysis/ir/pass_watch.h"

#include <llvm-c/TargetMachine.h>

// A pipeline that does not parse is ERROR_BAD_PARAMETER.
MUST_CHECK bool pipeline_check(const char *pipeline, Error *error);
// The machine that opt would use: NULL, which is no failure, for a module with no triple.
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
