// Runs a pipeline as LLVMRunPasses does, and tells which passes changed the IR. The C API has no
// hook between passes, so this one file uses LLVM's C++ API.
#pragma once

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char *name; // Not terminated.
  size_t name_size;
  bool on_loop;
  bool changed;
} PassRun;

typedef struct {
  void (*after_pass)(PassRun run, void *context);
  void *context;
} PassWatcher;

// Fails only if the pipeline does not parse.
LLVMErrorRef pass_watch_run(LLVMModuleRef module, const char *pipeline,
                            LLVMTargetMachineRef machine, const PassWatcher *watcher);

#ifdef __cplusplus
}
#endif
