#include "analysis/ir/optimize.h"

#include "analysis/base/file.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/target.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <sys/resource.h>
#include <unistd.h>

// `before` is for files_allow.
static bool files_forbid(struct rlimit *before, Error *error) {
  return (getrlimit(RLIMIT_NOFILE, before) == 0 &&
          setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before->rlim_max}) == 0) ||
         FAIL_SYSTEM(error, "cannot keep LLVM from opening files");
}

static bool files_allow(const struct rlimit *before, Error *error) {
  return setrlimit(RLIMIT_NOFILE, before) == 0 ||
         FAIL_SYSTEM(error, "cannot restore the limit on open files");
}

// Passes print to standard error, which in a worker is a file. What they print stays there if they
// crash, for the daemon to report.
static bool take_printed(off_t start, Buffer *printed, Error *error) {
  off_t end = lseek(STDERR_FILENO, 0, SEEK_END);
  if (start < 0 || end < start)
    return FAIL_SYSTEM(error, "cannot read what the passes printed");
  if (printed && end > start) {
    char *bytes = buffer_reserve(printed, (size_t)(end - start));
    if (!bytes)
      return FAIL_MEMORY(error);
    if (!file_read_at(STDERR_FILENO, (uint64_t)start, bytes, (size_t)(end - start), error))
      return false;
    printed->size += (size_t)(end - start);
  }
  return end == start || ftruncate(STDERR_FILENO, start) == 0 ||
         FAIL_SYSTEM(error, "cannot drop what the passes printed");
}

static bool fail_on(LLVMErrorRef failure_to_parse, Error *error) {
  char *message = LLVMGetErrorMessage(failure_to_parse);
  FAIL(error, ERROR_BAD_PARAMETER, "bad pipeline: %s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

static LLVMErrorRef run_unwatched(LLVMModuleRef module, const char *pipeline,
                                  LLVMTargetMachineRef machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef refusal = LLVMRunPasses(module, pipeline, machine, options);
  LLVMDisposePassBuilderOptions(options);
  return refusal;
}

static bool run_guarded(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef machine,
                        const PassWatcher *watcher, Buffer *printed, Error *error) {
  off_t start = lseek(STDERR_FILENO, 0, SEEK_END);
  struct rlimit limit;
  if (!files_forbid(&limit, error))
    return false;
  LLVMErrorRef refusal = watcher ? pass_watch_run(module, pipeline, machine, watcher)
                                 : run_unwatched(module, pipeline, machine);
  bool parsed = !refusal || fail_on(refusal, error);
  return files_allow(&limit, error) && parsed && take_printed(start, printed, error) &&
         module_check_diagnostics(module, ERROR_ANALYSIS_FAILED, "the pipeline failed", error);
}

bool pipeline_run(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef machine,
                  Buffer *printed, Error *error) {
  return run_guarded(module, pipeline, machine, NULL, printed, error);
}

bool pipeline_watch(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef machine,
                    const PassWatcher *watcher, Error *error) {
  return run_guarded(module, pipeline, machine, watcher, NULL, error);
}

bool optimizer_target(LLVMModuleRef module, Arena *arena, LLVMTargetMachineRef *machine,
                      Error *error) {
  Text rest = text_of(LLVMGetTarget(module));
  Text architecture = TEXT("");
  text_next(&rest, '-', &architecture);
  *machine = NULL;
  if (architecture.size == 0 || text_is(architecture, "unknown"))
    return true;
  if (!(*machine = target_machine(module, TARGET_AS_OPT, arena, error)))
    return false;
  target_supply_layout(module, *machine);
  return true;
}

bool pipeline_check(const char *pipeline, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  LLVMModuleRef empty =
      module_load(&(Input){.kind = KIND_TEXT_IR, .stream = TEXT("")}, &arena, error);
  LLVMTargetMachineRef machine = empty ? target_machine(empty, TARGET_AS_OPT, &arena, error) : NULL;
  if (machine && pipeline_run(empty, pipeline, machine, NULL, error))
    return true;
  if (error->code == ERROR_ANALYSIS_FAILED)
    error->code = ERROR_BAD_PARAMETER;
  return false;
}

LLVMMemoryBufferRef object_emit(LLVMModuleRef module, LLVMTargetMachineRef machine, Error *error) {
  struct rlimit limit;
  if (!files_forbid(&limit, error))
    return NULL;
  SCOPED(message_free) char *message = NULL;
  LLVMMemoryBufferRef object = NULL;
  bool refused =
      LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object);
  if (files_allow(&limit, error) &&
      (!refused || FAIL(error, ERROR_UNKNOWN_TARGET, "no object can be made for '%s': %s",
                        LLVMGetTarget(module), message)) &&
      module_check_diagnostics(module, ERROR_ANALYSIS_FAILED, "code generation failed", error))
    return object;
  memory_buffer_free(&object);
  return NULL;
}
