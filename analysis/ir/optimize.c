#include "analysis/ir/optimize.h"

#include "analysis/base/child.h"
#include "analysis/base/file.h"
#include "analysis/ir/llvm.h"
#include "analysis/ir/module.h"
#include "analysis/ir/triple.h"

#include <llvm-c/Object.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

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

static pthread_once_t registered = PTHREAD_ONCE_INIT;

bool target_lacks_back_end(LLVMModuleRef module) {
  pthread_once(&registered, register_targets);
  SCOPED(message_free) char *triple = LLVMNormalizeTargetTriple(LLVMGetTarget(module));
  SCOPED(message_free) char *message = NULL;
  LLVMTargetRef target = NULL;
  return triple_has_known_architecture(triple) &&
         LLVMGetTargetFromTriple(triple, &target, &message);
}

LLVMTargetMachineRef target_machine(LLVMModuleRef module, TargetUse use, Arena *arena,
                                    Error *error) {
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
  if (architecture.size == 0 || text_is(architecture, "unknown") || target_lacks_back_end(module))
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

static bool is_text_section(LLVMBinaryRef object, const char *name) {
  switch (LLVMBinaryGetType(object)) {
  case LLVMBinaryTypeMachO32L:
  case LLVMBinaryTypeMachO32B:
  case LLVMBinaryTypeMachO64L:
  case LLVMBinaryTypeMachO64B:
    // These names fill 16 bytes, and may have no NUL.
    return strncmp(name, "__text", sizeof "__text") == 0;
  case LLVMBinaryTypeWasm:
    return strcmp(name, "CODE") == 0;
  default:
    return strncmp(name, ".text", strlen(".text")) == 0;
  }
}

static bool measure(LLVMModuleRef module, LLVMTargetMachineRef machine, int64_t *size,
                    Error *error) {
  SCOPED(memory_buffer_free) LLVMMemoryBufferRef bytes = object_emit(module, machine, error);
  if (!bytes)
    return false;
  SCOPED(message_free) char *message = NULL;
  LLVMBinaryRef object = LLVMCreateBinary(bytes, NULL, &message);
  if (!object)
    return FAIL(error, ERROR_UNKNOWN_TARGET, "objects for '%s' cannot be measured: %s",
                LLVMGetTarget(module), message);
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
  for (; section && !LLVMObjectFileIsSectionIteratorAtEnd(object, section);
       LLVMMoveToNextSection(section))
    if (LLVMGetSectionName(section) && is_text_section(object, LLVMGetSectionName(section)))
      *size += (int64_t)LLVMGetSectionSize(section);
  LLVMDisposeSectionIterator(section);
  LLVMDisposeBinary(object);
  return true;
}

bool lowered_size(LLVMModuleRef module, int64_t *size, Error *error) {
  SCOPED(arena_free) Arena arena = {0};
  SCOPED(child_free) Child child = {0};
  LLVMTargetMachineRef machine = target_machine(module, TARGET_AS_LLC, &arena, error);
  if (!machine || !child_start(&child, error))
    return false;
  *size = 0;
  if (child.pid == 0) {
    bool measured = measure(module, machine, size, error);
    child_send(&child, (Text){(const char *)size, sizeof *size}, measured ? NULL : error);
    _exit(0);
  }
  SCOPED(buffer_free) Buffer output = {0};
  if (!child_receive(&child, &output, error))
    return false;
  memcpy(size, output.data, sizeof *size);
  return true;
}
