#include "analysis/ir/target.h"

#include "analysis/ir/llvm.h"

#include <pthread.h>

static void register_targets(void) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();
}

static void release_machine(void *machine) {
  LLVMDisposeTargetMachine(machine);
}

LLVMTargetMachineRef target_machine(LLVMModuleRef module, TargetUse use, Arena *arena,
                                    Error *error) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, register_targets);
  SCOPED(message_free) char *host = LLVMGetDefaultTargetTriple();
  SCOPED(message_free)
  char *triple = LLVMNormalizeTargetTriple(*LLVMGetTarget(module) ? LLVMGetTarget(module) : host);
  SCOPED(message_free) char *message = NULL;
  LLVMTargetRef target = NULL;
  LLVMTargetMachineRef machine = NULL;
  if (!LLVMGetTargetFromTriple(triple, &target, &message))
    machine = LLVMCreateTargetMachine(
        target, triple, "", "",
        use == TARGET_AS_OPT ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault,
        use == TARGET_POSITION_INDEPENDENT ? LLVMRelocPIC : LLVMRelocDefault, LLVMCodeModelDefault);
  if (!machine) {
    FAIL(error, ERROR_UNKNOWN_TARGET, "this LLVM has no back end for the target '%.*s'",
         TEXT_ARGS(text_of(LLVMGetTarget(module))));
    return NULL;
  }
  return arena_adopt(arena, machine, release_machine, error) ? machine : NULL;
}

void target_supply_layout(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  if (*LLVMGetDataLayoutStr(module))
    return;
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
  LLVMSetModuleDataLayout(module, layout);
  LLVMDisposeTargetData(layout);
}
