#include "analysis/instrument/instrument.h"
#include "analysis/instrument/position_independence.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/optimize.h"
#include "analysis/ir/target.h"
#include "analysis/runtime/abi.h"

// Any version of the interface counts, and this name survives optimizing and linking.
static bool check_not_instrumented(LLVMModuleRef module, Error *error) {
  EACH_FUNCTION(function, module) {
    Text name = name_of(function);
    if (text_starts_with(name, TEXT("irstat_v")) && text_ends_with(name, TEXT("_register")))
      return FAIL(error, ERROR_ANALYSIS_FAILED, "%s",
                  LLVMIsDeclaration(function)
                      ? "the module is already instrumented; give the one that the compiler made"
                      : "the module holds the profiling runtime, which cannot be instrumented");
  }
  return true;
}

static bool fail_target(LLVMModuleRef module, Error *error) {
  return FAIL(error, ERROR_UNKNOWN_TARGET,
              "the profiling runtime needs a 64-bit target with POSIX threads, and the module is "
              "for '%.*s'",
              TEXT_ARGS(text_of(LLVMGetTarget(module))));
}

static bool settle_target(LLVMModuleRef module, Arena *arena, LLVMTargetMachineRef *machine,
                          Error *error) {
  static const char *const without_threads[] = {"amdgcn", "nvptx", "spir",
                                                "bpf",    "wasm",  "windows"};
  for (size_t i = 0; i < COUNT_OF(without_threads); i++)
    if (strstr(LLVMGetTarget(module), without_threads[i]))
      return fail_target(module, error);
  if (!(*machine = target_machine(module, TARGET_POSITION_INDEPENDENT, arena, error)))
    return false;
  SCOPED(message_free) char *triple = LLVMGetTargetMachineTriple(*machine);
  if (!*LLVMGetTarget(module))
    LLVMSetTarget(module, triple);
  target_supply_layout(module, *machine);
  return LLVMPointerSize(LLVMGetModuleDataLayout(module)) == IRSTAT_WORD_SIZE ||
         fail_target(module, error);
}

// A coroutine may resume on another thread. Once it is split, each part finds its own counters.
static bool split_coroutines(Instrumentable prepared, Error *error) {
  EACH_FUNCTION(function, prepared.module) {
    if (function_has_attribute(function, "presplitcoroutine"))
      return pipeline_run(prepared.module, "coro-early,cgscc(coro-split),coro-cleanup",
                          prepared.machine, NULL, error);
  }
  return true;
}

bool instrument_prepare(LLVMModuleRef module, Arena *arena, Instrumentable *prepared,
                        Error *error) {
  return check_not_instrumented(module, error) &&
         settle_target(module, arena, &prepared->machine, error) &&
         (prepared->module = position_independent(module, arena, error)) &&
         split_coroutines(*prepared, error);
}
